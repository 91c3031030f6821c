"""The library's errors and notes, in words for someone who has no terminal."""

import re
import sys
import traceback

from identitylm.errors import IdentityLMError, NoRoomError, PassphraseError, UnreachableError

_NO_EDITS = "tick “Change none of my words”"
_IN_DIRECTORY = "under Keys and contacts, Directory"
_REWORDED = [
    (
        r"ask them for the output of `identitylm export`.*",
        "ask them for their key file, and import it under Keys and contacts",
    ),
    (r"run `identitylm contacts --remove .*", "remove the contact and import the key again"),
    (r"run `identitylm lookup \S+ --accept`", "look them up under Keys and contacts, and accept"),
    (r"`identitylm lookup \S+` shows their fingerprints", "bring the list of keys up to date"),
    (r"run `identitylm refresh --forget`", f"choose “Forget this directory” {_IN_DIRECTORY}"),
    (r"add --unregistered register.*", "tick the box to register them first"),
    (r"name each that is lost with --replaces.*", "tick each that is lost"),
    (r"so run `identitylm rotate`", "so choose “Change to a new key” under My key"),
    (r"run `identitylm publish` for a new one", "go back and ask for a new code"),
    (r"run `identitylm publish`|name one, with --directory URL", f"publish {_IN_DIRECTORY}"),
    (r"(?:run )?`identitylm undo`", f"use “Undo” {_IN_DIRECTORY}"),
    (r"run `identitylm restore` with", "restore"),
    (r"make one with `identitylm keygen.*", "make one under Keys and contacts"),
    (r"set IDENTITYLM_HOME to .*", "first choose “Start again” under Keys and contacts"),
    (r"To cover it, add --cover with that file", "To cover it, attach it here"),
    (r'^Attach (".*") to the mail,', r"If you send it by copying, attach \1 yourself,"),
    (r"^The phrase to keep, (.*), is not", r"The locked phrase \1 is not"),
    (
        r"Signed with the code, because the wording cannot hold [\d,]+ bits\. That takes",
        "A code carries the signature, because doing without one takes",
    ),
    (r"^https?://\S+ says:", "the directory says:"),
    (r"--pad code may avoid it", f"to avoid it, {_NO_EDITS}"),
    (r"sign with --pad code", _NO_EDITS),
    (r", with --from ADDRESS|, with its --context if it had one", ""),
    (r"for plain text, use --format text", "paste its text instead"),
    (r"give it as a file to verify", "save the one message as an .eml file, and open that"),
    (
        r"change that in the draft, or sign its text alone",
        "delete those words, or put it another way",
    ),
    (r"needs the `\w+` extra, and .*? is not installed", "needs a part that is not installed"),
    (r"run `pip install .*?folder", "ask whoever installed IdentityLM to add its signing part"),
    (r"connect once so that .*?a copy", "download it under Settings"),
    (r"\[(?:Errno|WinError) -?\d+\] | \(_ssl\.c:\d+\)", ""),
]
_COMMAND = r"(?:`identitylm|`pip|(?<![\w-])--[a-z]{2}|IDENTITYLM_[A-Z]|\ba terminal)"


class Problem(IdentityLMError):
    """A failure that is put in the window's words already."""


class Locked(Problem):
    """The work needs the passphrase, and can be run again once it is given."""


class Cancelled(BaseException):
    """Not an Exception, so that no library on the way up can take it for a failure."""


def reworded(text: str) -> str:
    """Name the window's controls in place of commands, and drop any clause that still has one."""
    for pattern, words in _REWORDED:
        text = re.sub(pattern, words, text)
    clauses = re.split(r"(?=; |, or )|(?<=\.)(?= )", text)
    return "".join(c for c in clauses if not re.search(_COMMAND, c)).lstrip(",; ")


def sentence(text: str) -> str:
    first = text.partition(" ")[0]
    text = text[:1].upper() + text[1:] if first.isalpha() else text
    return text if not text or text.endswith((".", "!", "?")) else f"{text}."


def as_problem(error: BaseException) -> Problem:
    from identitylm.text.display import one_line

    match error:
        case Problem():
            return error
        case NoRoomError():
            return Problem(
                "The wording has too little room for a signature.",
                f"Write a little more, lock fewer phrases, or {_NO_EDITS}.",
            )
        case PassphraseError() if str(error).startswith("wrong"):
            return Problem(
                "That is not the passphrase.",
                "Check Caps Lock and try again. Nothing has been changed.",
            )
        case UnreachableError() if str(error).startswith("cannot reach"):
            return Problem(
                sentence(one_line(reworded(str(error)))),
                "Check your connection and the directory’s address, then try again.",
            )
        case IdentityLMError():
            cause = reworded(str(error)) or str(error)
            return Problem(*(sentence(one_line(t)) for t in (cause, reworded(error.hint))))
    # An error's own message may quote the user's text, so only its place is written out.
    if sys.stderr:
        place = "".join(traceback.format_tb(error.__traceback__))
        sys.stderr.write(f"{place}{type(error).__name__}\n")
    return Problem(
        f"Something went wrong inside IdentityLM ({type(error).__name__}).",
        "Your draft and your key are safe. Try again, or close IdentityLM and open it anew.",
    )
