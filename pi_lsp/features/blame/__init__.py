"""Blame: which conversation wrote a file, a line or a commit."""
