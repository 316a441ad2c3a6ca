"""Implements ranked search, which finds the turns that best match a few half-remembered words."""
