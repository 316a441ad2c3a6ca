"""Finds what went wrong in a session, and whether it was fixed later."""
