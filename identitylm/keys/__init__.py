"""Key bundles, secret files, contacts and the journal."""
