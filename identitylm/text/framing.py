"""Length-prefixed fields, the one encoding of all that is hashed, signed or stored."""

PROTOCOL = b"IdentityLM"


def frame(*fields: bytes) -> bytes:
    return b"".join([len(field).to_bytes(4) + field for field in fields])


def unframe(data: bytes) -> list[bytes]:
    """Undo `frame`. Raises ValueError if the data ends inside a field."""
    fields, position = [], 0
    while position < len(data):
        start = position + 4
        position = start + int.from_bytes(data[position:start])
        if position > len(data):
            raise ValueError("it is cut short")
        fields.append(data[start:position])
    return fields
