"""Pi's session files, versions 1 to 3, and what its extensions and relatives add to them."""
