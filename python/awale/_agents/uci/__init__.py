"""Both ends of the Oware dialect of the Universal Chess Interface."""
