"""Finds session logs on disk, caches what is known about them, and looks them up by name."""
