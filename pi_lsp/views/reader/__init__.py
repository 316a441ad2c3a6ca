"""The reader: a session as a conversation."""
