"""Answers that only an editor needs: about a place in a file, a view or a prompt."""
