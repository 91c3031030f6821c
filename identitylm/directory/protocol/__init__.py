"""What a directory and its clients must agree on (spec/directory.md). It does no I/O."""
