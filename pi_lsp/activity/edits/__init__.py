"""Finds a session's file edits and commits."""
