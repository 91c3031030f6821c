"""Each scheme's rule, stated once for signer and verifier."""
