"""Plumbing that knows nothing of sessions: files, paths, processes, text and time."""
