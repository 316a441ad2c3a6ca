"""Show what a session changed in files, and reconstruct the files as they were at any entry."""
