"""What the product finds in samples, as JSON. A release records it, and later ones find it again.

These functions follow the API as it changes. They may gain a fact, but never lose one.
"""

import hashlib
from dataclasses import asdict

import httpx

from identitylm import Message, verify
from identitylm.directory import Directory
from identitylm.operations.letters import store
from identitylm.operations.letters.history import Archive

from .surroundings import URL

_AUDIENCES = {store.PERSON: "person", store.DIRECTORY: "directory", store.OFFLINE: "offline"}


def checksums(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != "facts.json")
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(paths)
    }


def of_key_folder(home, identity):
    """This needs no network."""
    directory = Directory(home=home)
    return {
        "name": identity.public.name,
        "keys": [key.digest.hex() for key in identity.all_keys(identity.public.address)],
        "contacts": [
            {
                "address": key.address,
                "key": key.digest.hex(),
                "state": home.contacts.state(key),
                "compared": home.contacts.is_confirmed(key),
            }
            for contact in home.contacts
            for key in home.contacts.all_keys(contact.address)
        ],
        "journal": len(identity.journal.pairs()),
        "directory": directory.url,
        "pinned key": directory.key.digest.hex(),
        "receipts": len(home.records.items("receipt")),
        "queued": directory.has_queued(),
    }


def of_desktop(folder):
    saved = store.Store(folder)
    draft, history = saved.load("draft", store.Letter()), Archive(saved.folder)
    return {
        "draft": asdict(draft) | {"audience": _AUDIENCES[draft.audience]},
        "settings": asdict(saved.load("settings", store.Settings())),
        "history": [
            asdict(entry)
            | {"audience": _AUDIENCES[entry.audience], "message": history.message(entry).source}
            for entry in history.latest("", 100)
        ],
        "found by a word": [entry.id for entry in history.latest("FERRY", 100)],
    }


def of_directory(directory, addresses, at):
    """Keys' states are those of the time `at`, so that the date of the check does not matter."""
    checkpoint = httpx.get(f"{URL}/v1/log/checkpoint").json()
    return {
        "keys": [key.digest.hex() for key in directory.connection.keys(fresh=True)],
        "log": {"size": checkpoint["size"], "root": checkpoint["root"]},
        "identities": {each: _of_history(directory, each, at) for each in addresses},
    }


def _of_history(directory, address, at):
    history = directory.look_up(address)
    return {
        "changes": [[event.index, event.time, event.until] for event in history.events],
        "notice": history.settings.notice,
        "checks wording": history.settings.check_wording,
        "domain proved": history.domain_proved,
        "keys": [
            {
                "key": name,
                "label": record.label,
                "state": record.state(at),
                "mailbox only": record.mailbox_only,
                "belongs to": directory.look_up(name).address,
            }
            for name, record in history.keys.items()
        ],
    }


def read(name, data):
    if name.endswith(".eml"):
        return Message.from_eml(data)
    return (Message.from_html if name.endswith(".html") else Message.from_text)(data.decode())


def of_verdict(message, reader, **question):
    """`reader` is a `Directory`, or what `verify` takes."""
    if isinstance(reader, Directory):
        verdict = reader.verify(message, **question)
    else:
        verdict = verify(message, reader, **question)
    return {
        "status": verdict.status,
        "key": verdict.signer and verdict.signer.digest.hex(),
        "level": verdict.level,
        "suite": verdict.suite,
        "registered": verdict.registered,
        "signed words": len(verdict.signed_text.split()),
        "slots": len(verdict.slots),
        "reasons": {finding.reason: True for finding in verdict.findings},
    }
