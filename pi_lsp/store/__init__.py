"""Many sessions: where they are, what they are called, how they relate, and searching them."""
