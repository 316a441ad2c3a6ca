"""The command line: parses arguments, performs one operation and prints its result."""
