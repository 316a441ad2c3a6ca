"""Provides exact search, ranked search (recall), and the index that speeds up both."""
