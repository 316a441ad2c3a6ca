"""A document as terminal text or Markdown. Only this package escapes and masks."""
