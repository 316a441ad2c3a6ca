"""Blame finds the conversation that wrote a file, a line or a commit."""
