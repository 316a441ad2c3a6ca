"""A module per feature, each with a `register(server)`."""
