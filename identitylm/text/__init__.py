"""The text standard, and ways to show a text safely."""
