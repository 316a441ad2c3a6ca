"""Export a session as an HTML page or as Markdown."""
