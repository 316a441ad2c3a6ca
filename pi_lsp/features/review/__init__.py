"""The review of a session: what went wrong, and what is still failing."""
