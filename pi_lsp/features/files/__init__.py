"""What a session changed in files, and the files as they were at any entry."""
