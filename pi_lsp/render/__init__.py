"""Renders a document as plain text, terminal text, Markdown or HTML. Only this package escapes text for output."""
