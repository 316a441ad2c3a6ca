"""Setting pi-lsp up: which agents are read, where sessions are sought, and the search index."""
