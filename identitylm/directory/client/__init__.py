"""Talking to a directory, and auditing what it says."""
