"""Many sessions: where they are, what they are called, and how a name finds one."""
