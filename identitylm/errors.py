"""Every error that the library raises on purpose."""


class IdentityLMError(Exception):
    """The base of all errors. `hint` says what to do next, where there is something."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


class InputError(IdentityLMError):
    """A text, file or argument cannot be used as it is."""


class StorageError(IdentityLMError):
    """A file could not be read or written."""


class DamagedKeyError(IdentityLMError):
    """A key, backup or journal is not what it should be."""


class PassphraseError(IdentityLMError):
    """The passphrase is missing or wrong."""


class UnknownKeyError(IdentityLMError):
    """There is no key for an address."""


class ModelError(IdentityLMError):
    """The model, or the extra that runs it, is not available."""


class ConflictError(IdentityLMError):
    """Another signer of the same key took half of this wording first. Propose again."""


class NoRoomError(IdentityLMError):
    """No acceptable wording of the text carries the signature."""

    def __init__(self, message: str, hint: str, missing_bits: int) -> None:
        super().__init__(message, hint)
        self.missing_bits = missing_bits


class ChoiceError(InputError):
    """What was asked cannot be undone, and could be meant in more than one way."""


class DirectoryError(IdentityLMError):
    """A directory did not do what was asked."""


class NotAllowedError(DirectoryError):
    """The request breaks a rule of the directory."""


class UnreachableError(DirectoryError):
    """The directory is out of reach, or busy. The same call may work later."""


class BusyError(UnreachableError):
    """The directory did nothing, because a limit is reached for `retry_after` seconds."""

    def __init__(self, message: str, hint: str = "", retry_after: int = 0) -> None:
        super().__init__(message, hint)
        self.retry_after = retry_after


class UntrustedError(DirectoryError):
    """The directory, or an identity in it, has changed in a way that nothing explains."""
