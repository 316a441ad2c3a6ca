"""Keeps each error of a log with its place and its fix, ready for questions about all of history."""
