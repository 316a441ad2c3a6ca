"""Read, search and fork the sessions of the Pi coding agent."""

__version__ = "0.2.0"
