"""The reader, which shows a session as a conversation on a web page."""
