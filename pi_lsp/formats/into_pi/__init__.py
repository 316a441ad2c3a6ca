"""Forks of other agents' logs, which are written anew as sessions of Pi's."""
