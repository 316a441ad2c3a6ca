"""Summarise a session for a new agent."""
