"""Renders a document in colour, fitted to a terminal's width. `render.text` serves pipes and agents."""
