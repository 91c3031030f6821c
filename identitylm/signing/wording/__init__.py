"""Where a signer's choices come from. No verifier needs anything in here."""
