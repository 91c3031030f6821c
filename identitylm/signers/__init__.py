"""For each scheme, the way from a draft to changes that sign it."""
