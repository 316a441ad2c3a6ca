"""The brief, which sums a session up for a new agent."""
