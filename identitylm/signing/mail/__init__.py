"""Which words of a draft are signed, and writing the result back in its form."""
