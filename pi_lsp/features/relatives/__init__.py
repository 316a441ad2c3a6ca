"""Show a session's parents, forks, subagents and workflow runs."""
