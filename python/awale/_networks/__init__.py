"""Networks that run natively: their files, and training them."""
