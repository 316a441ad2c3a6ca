"""Fork a session, resume it, or compare two continuations."""
