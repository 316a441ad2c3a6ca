"""Finds sessions and turns by name, by exact text, or by a few remembered words."""
