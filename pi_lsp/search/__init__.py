"""Exact search, which a scan defines and the index narrows; ranked recall; and what else the index keeps."""
