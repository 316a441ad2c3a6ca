"""Reading one session, from an outline down to a single entry."""
