"""Keeps credentials out of what goes to someone else."""
