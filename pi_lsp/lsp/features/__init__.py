"""Each module implements one feature, and has a `register(server)` function."""
