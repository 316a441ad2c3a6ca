"""Documents as blocks of plain text, and the wording that several features share."""
