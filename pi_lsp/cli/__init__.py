"""The command line: parses arguments, calls one action and prints its report."""
