"""Read, search and fork the sessions of Pi, Claude Code and Codex."""

__version__ = "0.3.0"
