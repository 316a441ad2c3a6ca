"""Review reports what went wrong in a session, and what is still failing."""
