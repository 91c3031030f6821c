"""Where candidate edits come from. Each file has one `candidates.Source`."""
