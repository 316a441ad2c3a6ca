"""Relates sessions to their forks, subagents and workflow runs, and detects the entries that they copied."""
