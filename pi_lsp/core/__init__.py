"""One session: its records, tree, turns, calls, context and fork rules."""
