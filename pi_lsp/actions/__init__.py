"""What a user can ask for. The command line, the language server and the Pi tool call nothing else."""
