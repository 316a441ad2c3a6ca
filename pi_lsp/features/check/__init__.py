"""Check logs for damage and for credentials."""
