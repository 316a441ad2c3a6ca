"""The exact search: a scan that defines the answer, and an index that narrows it."""
