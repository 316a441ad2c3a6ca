"""Reads the logs of Codex, which calls them rollouts."""
