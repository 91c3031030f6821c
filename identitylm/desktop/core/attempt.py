"""One letter's way from the draft, through its review, into the history."""

import re
import time
from dataclasses import replace

from identitylm import Edit, Message, Proposal, PublicKey
from identitylm.desktop.core import download
from identitylm.desktop.core.history import Entry, History
from identitylm.desktop.core.keychain import Keychain
from identitylm.desktop.core.problems import Problem
from identitylm.desktop.core.signer import ENGINE, Offer, Signer, portable
from identitylm.desktop.core.store import DIRECTORY, PERSON, Letter
from identitylm.desktop.core.worker import Here
from identitylm.mail import covers
from identitylm.progress import Progress
from identitylm.signing.wording import code
from identitylm.text.display import one_line

_ADDED = re.compile(f"{covers.LABEL}|{code.LABEL}")
_NO_MODEL = "The language model is not on this computer yet, so the code carries the signature."


class Attempt:
    def __init__(self, letter: Letter, keys: Keychain, history: History) -> None:
        self.letter, self._keys, self._history = letter, keys, history
        self._engine: Here[Signer] = Here(Signer)
        self.reader = letter.person if letter.audience == PERSON else ""
        self.unconfirmed = ""

    def propose(self, progress: Progress) -> Offer:
        identity = self._keys.identity()
        self._signer, self._planned = identity.key.address, self._parties()
        if self.letter.audience == DIRECTORY:
            self.reader = self._keys.directory().url
        # Without this the library would start a download of its own, with no progress to show.
        lacks_model = not self.letter.exact and not download.is_ready()
        letter = replace(self.letter, exact=self.letter.exact or lacks_model)
        if not letter.exact:
            self._engine = ENGINE
        folder = self._keys.home.folder
        offer = self._engine.call(Signer.propose, progress, letter, portable(identity), folder)
        return replace(offer, notes=(_NO_MODEL,) * lacks_model + offer.notes)

    def reject(self, progress: Progress, seen: Proposal, changes: list[Edit]) -> Offer:
        return self._engine.call(Signer.reject, progress, seen, changes)

    def release(self, progress: Progress, seen: Proposal) -> tuple[Entry, Message] | Offer:
        if self._parties() != self._planned:
            raise Problem(
                "A key has changed since this review.", "Your draft is unchanged. Sign it again."
            )
        signed = self._engine.call(Signer.release, progress, seen)
        if isinstance(signed, Offer):
            return signed
        letter, self.unconfirmed = self.letter, signed.unconfirmed
        envelope = replace(letter.envelope)
        if letter.audience == PERSON:
            envelope.to = envelope.to or letter.person
        entry = Entry(
            time.time(),
            self._signer,
            letter.audience,
            self.reader,
            one_line(_ADDED.split(signed.text.lstrip()[:120])[0]),
            letter.formatted,
            letter.attachments,
            envelope,
        )
        return self._history.add(entry, signed.message), signed.message

    def _parties(self) -> tuple[PublicKey, PublicKey | None]:
        """While a review waits, either key may be replaced on another page, or one's own locked."""
        identity, letter = self._keys.identity(), self.letter
        return identity.public, identity.key_for(
            letter.person
        ) if letter.audience == PERSON else None
