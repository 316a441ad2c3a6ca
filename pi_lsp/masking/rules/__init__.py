"""Finds credentials in text: by their shape, by the name they are given, or by where they stand.

Every rule takes linear time. A pattern that can fail after a long run of text either limits the run's length, or
matches the whole run and lets a function decide.
"""
