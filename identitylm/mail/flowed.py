"""Reading `format=flowed` text (RFC 3676), which the standard library leaves as it is."""

import re


def unflow(text: str, *, delete_space: bool) -> str:
    paragraphs: list[tuple[int, list[str]]] = []
    flowing = False
    for line in re.split(r"\r?\n", text):
        depth = len(line) - len(line.lstrip(">"))
        content = line[depth:].removeprefix(" ")
        is_rule = content == "-- "
        if not flowing or is_rule or depth != paragraphs[-1][0]:
            paragraphs.append((depth, []))
        flowing = content.endswith(" ") and not is_rule
        paragraphs[-1][1].append(content[:-1] if flowing and delete_space else content)
    return "\n".join(
        ">" * depth + " " * bool(depth) + "".join(parts) for depth, parts in paragraphs
    )
