"""Shell commands, and what they may have done to files."""
