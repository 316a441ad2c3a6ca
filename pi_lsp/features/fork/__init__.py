"""Forking a session, resuming it, and comparing two continuations."""
