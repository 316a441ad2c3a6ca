"""Finds test, build and lint runs, the failures in a session, and whether each failure was fixed."""
