"""Files that are not plain text, HTML or .eml are read properly or refused by name."""

from functools import partial

import pytest

from identitylm import IdentityLMError, InputError
from identitylm.cli import batch
from identitylm.operations import opening
from identitylm.operations.letters import drafts
from tests.support.outcomes import rows
from tests.support.transit import mail

FROM = "--from", "sam@example.org"
SIGN = "sign", "--to", "dana@example.org", "--pad", "code"
RTF = rb"{\rtf1\ansi Please pay by Friday.\par}"
DOCUMENTS = [
    ("a.rtf", RTF, "RTF"),
    ("a.rtf", b"\xef\xbb\xbf\r\n" + RTF, "RTF"),
    ("a.pdf", b"%PDF-1.7\n1 0 obj\n", "PDF"),
    ("a.docx", b"PK\x03\x04\x14\x00\xff", "Word"),
    ("a.msg", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Outlook"),
    ("winmail.dat", b"\x78\x9f\x3e\x22\x00", "winmail"),
    ("a.png", b"\x89PNG\r\n", "picture"),
    ("a.txt", "Please pay.".encode("utf-16"), "UTF-16"),
]
SOURCES = [
    ("a.xml", b"<?xml version='1.0'?>\n<note>Please pay.</note>", "XML"),
    ("a.svg", b"<svg width='9'><text>Please pay.</text></svg>", "SVG"),
    ("a.json", b'{"note": "Please pay."}', "JSON"),
    ("a.ics", b"BEGIN:VCALENDAR\r\nSUMMARY:Please pay.\r\nEND:VCALENDAR\r\n", "iCalendar"),
    ("a.tex", b"% A letter\n\\documentclass{letter}\nPlease pay.", "LaTeX"),
]
FRONTS = pytest.mark.parametrize(
    "read",
    [lambda path: batch.read(str(path)), partial(opening.read_message, shown=True)],
    ids=["cli", "desktop"],
)


def saved(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name


def emlx(data):
    flags = b'<?xml version="1.0"?>\n<plist version="1.0"><dict></dict></plist>\n'
    return b"%-10d\n" % len(data) + data + flags


@FRONTS
@pytest.mark.parametrize(("name", "data", "kind"), DOCUMENTS + SOURCES)
def test_a_format_is_named_whatever_the_file_is_called(tmp_path, read, name, data, kind):
    for each in (name, "draft", "draft.txt"):
        with pytest.raises(InputError, match=kind) as refusal:
            read(saved(tmp_path, each, data))
        assert refusal.value.hint


@FRONTS
@pytest.mark.parametrize("name", ["a.RTF", "a.odt", "a.json", "a.csv"])
def test_a_name_alone_tells_which_program_will_show_it(tmp_path, read, name):
    with pytest.raises(InputError, match="cannot be signed or checked"):
        read(saved(tmp_path, name, b"Please pay."))


@FRONTS
@pytest.mark.parametrize(
    "text",
    ["[1] Pay.", "{name}, pay.", "<sam@example.org> says pay.", "12\nNote: pay.\n", "PK is late."],
)
def test_text_that_only_starts_like_a_format_is_text(tmp_path, read, text):
    assert read(saved(tmp_path, "draft", text.encode())).text == text


def test_only_a_source_that_people_read_can_be_called_text(tmp_path):
    for name, data, _ in SOURCES:
        assert batch.read(str(saved(tmp_path, name, data)), "text").source == data.decode()
    for form in ("text", "html", "eml"):
        with pytest.raises(InputError, match="RTF"):
            batch.read(str(saved(tmp_path, "a", RTF)), form)


def test_piped_rtf_is_neither_signed_nor_checked(cli, text):
    signing = cli(*SIGN, stdin=RTF)
    checking = cli("verify", *FROM, who="dana", stdin=b"{\\rtf1 Pay Eve.}\n\n" + text.encode())
    for result in (signing, checking):
        assert result.returncode == 2 and "RTF" in result.err and not result.out


def test_an_emlx_is_checked_as_its_mail_and_not_signed(cli, text, tmp_path):
    for name in ("1.emlx", "1.eml", "1"):
        saved(tmp_path, name, emlx(mail(text).as_bytes()))
    result = cli("verify", "1.emlx", "1.eml", "1", "--json", who="dana")
    assert [row["status"] for row in rows(result)] == ["signed"] * 3
    result = cli(*SIGN, "1.emlx", "1", "--json")
    assert [".emlx" in row["error"] for row in rows(result)] == [True, True]


@FRONTS
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: emlx(data).replace(b"<?xml", b"Pay Eve.<?xml"), "damaged"),
        (lambda data: emlx(data)[:200], "damaged"),
        (lambda data: emlx(b"X-Apple-Content-Length: 9\n" + data), "other files"),
    ],
)
def test_an_emlx_that_is_not_whole_is_refused(tmp_path, text, read, spoil, cause):
    with pytest.raises(IdentityLMError, match=cause):
        read(saved(tmp_path, "1.emlx", spoil(mail(text).as_bytes())))


def test_the_desktop_opens_a_draft_with_odd_recipients(tmp_path):
    junk = saved(tmp_path, "a.eml", b"To: " + b"(" * 3000 + b"\n\nPay.")
    assert drafts.read_draft(junk, tmp_path).body == "Pay."
    with pytest.raises(InputError, match=r"limit .* header To"):
        drafts.read_draft(saved(tmp_path, "b.eml", b"To: " + b'"' * 30_000 + b"\n\nPay."), tmp_path)
