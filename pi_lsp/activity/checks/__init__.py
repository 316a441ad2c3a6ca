"""Test, build and lint runs, the failures in a session, and what became of each failure."""
