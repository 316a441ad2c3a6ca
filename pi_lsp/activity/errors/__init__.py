"""Picks the error lines out of what a step printed, and says when two of them are the same error."""
