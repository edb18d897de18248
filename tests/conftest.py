import signal

# A job started in the background inherits an order to ignore Ctrl-C, and passes it on.
signal.signal(signal.SIGINT, signal.default_int_handler)
