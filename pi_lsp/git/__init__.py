"""Git repositories, and whether a session worked on one."""
