"""Ranked search: the turns that best match a few half-remembered words."""
