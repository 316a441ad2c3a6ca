"""Parses shell commands, and infers what they may have done to files."""
