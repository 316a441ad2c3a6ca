"""Reviews the errors that recur across sessions."""
