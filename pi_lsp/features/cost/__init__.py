"""Report the tokens and cost of one session or of many."""
