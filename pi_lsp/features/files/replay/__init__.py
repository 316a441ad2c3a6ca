"""The text of a file at any moment, from the log and the commits together."""
