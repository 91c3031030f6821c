"""Downloads the signer's models ahead of the tests, so that no test waits for them."""

from identitylm.models import hub
from identitylm.signing.wording.judge import MODELS

if __name__ == "__main__":
    for name, revision in MODELS:
        for part in (hub.TOKENIZER, hub.WEIGHTS):
            hub.fetch(name, revision, part)
