"""What only an editor asks: about a place in a file, a view or a prompt."""
