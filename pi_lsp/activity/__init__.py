"""Works out what a session did: the shell commands that it ran, the files that it edited, and how checks ended."""
