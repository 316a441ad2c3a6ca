"""Set pi-lsp up: choose which agents are read, see where it looks for sessions, and build the search index."""
