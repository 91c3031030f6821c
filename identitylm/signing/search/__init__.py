"""Searches for a wording that meets a scheme's rule."""
