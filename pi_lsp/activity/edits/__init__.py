"""File edits and commits."""
