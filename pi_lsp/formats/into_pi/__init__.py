"""Converts other agents' logs into Pi sessions, for forks."""
