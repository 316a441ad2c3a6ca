"""Checking logs for damage and for credentials."""
