"""A document for a person at a terminal: fitted to its width, in colour. `render.text` is for pipes and agents."""
