"""Finds credentials in text: by their shape, by the name they are given, or by where they stand.

Every rule takes linear time. A pattern that can fail after a long stretch bounds that stretch, or else takes the
stretch whole and leaves the verdict to a function.
"""
