"""Shows one session, at every level from an outline down to a single entry."""
