"""Which commit was checked out at each moment of a session."""
