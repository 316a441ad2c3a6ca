"""The model to a document. Nothing here reads settings, escapes text or writes."""
