"""Answers the questions that only an editor asks, about a place in a session file, a view or a prompt."""
