"""Recognises runs of tests, builds and linters, and reads their results."""
