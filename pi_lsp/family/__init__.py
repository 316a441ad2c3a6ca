"""Forks, subagents and workflows, and which entries are copies of which."""
