"""Tokens and cost, of one session or of many."""
