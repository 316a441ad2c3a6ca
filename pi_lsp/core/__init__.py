"""One session, whichever agent wrote it: its messages, tree, turns, calls, context and fork rules."""
