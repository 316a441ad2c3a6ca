"""Reads Pi's session files, versions 1 to 3, including what its extensions and derived agents add to them."""
