"""Masks credentials in text that goes to another person or to an agent."""
