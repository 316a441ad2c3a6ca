"""What a user can ask for: one operation in each file, and `registry.py`, which lists them."""
