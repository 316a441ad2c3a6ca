"""What a user can ask for, shared by the command line, the language server and the Pi tool."""
