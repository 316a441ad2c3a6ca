"""The net change between two moments, as counts or as a patch."""
