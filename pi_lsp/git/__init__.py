"""Reads git repositories, and decides whether a session worked on one."""
