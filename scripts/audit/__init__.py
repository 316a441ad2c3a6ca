"""Checks what pi-lsp shows of a log against a plain walk of its JSON. Only `shown.py` may import pi-lsp."""
