"""Works out which sessions stand behind a line, a commit, a branch or a repository."""
