"""The format-independent document model, and the wording that several features share."""
