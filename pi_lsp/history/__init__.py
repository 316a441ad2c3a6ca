"""Files over time: the edits that sessions made, their commits, and blame."""
