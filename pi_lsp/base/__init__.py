"""Low-level helpers that know nothing about sessions: files, paths, processes, text and time."""
