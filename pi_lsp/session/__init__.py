"""Models one session, whichever agent wrote it: messages, tree, turns, calls, context and fork rules."""
