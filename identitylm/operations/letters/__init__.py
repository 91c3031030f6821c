"""A letter that is written here: its draft, its signing, its history and its sending."""
