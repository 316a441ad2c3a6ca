"""Renders a document as a web page, for an editor's webview or as one offline file."""
