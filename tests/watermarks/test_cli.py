import json
import os
import re
import sys
from pathlib import Path

import pexpect
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from identitylm import DamagedKeyError
from identitylm.watermarks import WatermarkKey
from tests.support.marking import SAMPLES
from tests.support.tiny_models import SIZE, tiny

MODEL = ("--model", SAMPLES["model"])
READ = ("watermark", "read", "--key", "key", "--bits", "32", *MODEL)
GENERATE = ("watermark", "generate", "--key", "key")
SAMPLE = SAMPLES["texts"]["gumbel"]
WITHOUT_TORCH = "import sys; sys.modules['torch'] = sys.modules['transformers'] = None"


@pytest.fixture
def key(tmp_path):
    (tmp_path / "key").write_text(SAMPLES["key"])


def test_a_new_user_makes_a_key_generates_and_reads(cli, tmp_path):
    assert cli("watermark", "keygen", "key").returncode == 0
    secret = (tmp_path / "key").read_bytes()
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600
    again = cli("watermark", "keygen", "key")
    assert (again.returncode, (tmp_path / "key").read_bytes()) == (2, secret)
    # A fixed key, so that the text is the same in every run.
    (tmp_path / "key").write_text(SAMPLES["key"])
    asked = ("--message", "0x00C0FFEE", "--tokens", 100, "--seed", 1)
    made = cli(*GENERATE, *MODEL, *asked, "-", stdin="\ufeffThe ferry left the harbour\r\n")
    assert (made.returncode, made.err) == (0, "")
    read = cli(*READ, "--json", stdin=made.stdout, prelude=WITHOUT_TORCH)
    assert (read.returncode, json.loads(read.out)["message"]) == (0, "00c0ffee")


@pytest.mark.usefixtures("key")
def test_exit_codes_tell_a_message_from_none_and_from_an_error(cli):
    found = cli(*READ, stdin=SAMPLE["text"])
    assert (found.returncode, found.out.split(",")[0]) == (0, f"message {SAMPLE['message']}")
    short = SAMPLES["texts"]["bimark"]["text"][:250]
    unclear = cli(*READ[:4], *MODEL, "--scheme", "bimark", "--bits", 16, stdin=short)
    assert (unclear.returncode, unclear.out.count("perhaps")) == (1, 5)
    nothing = cli(*READ, "--json", stdin="Nobody has marked these few plain words.")
    result = json.loads(nothing.out)
    assert (nothing.returncode, result["status"], result["message"]) == (1, "unmarked", None)
    missing = cli(*READ, "--json", "absent.txt")
    assert (missing.returncode, json.loads(missing.out)["status"]) == (2, "error")


@pytest.mark.usefixtures("key")
def test_several_files_each_get_a_reading(cli, tmp_path):
    (tmp_path / "marked").write_bytes(SAMPLE["text"].encode())
    (tmp_path / "plain").write_text("Nobody has marked these few plain words.")
    result = cli(*READ, "--json", "absent", "marked", "plain")
    rows = [(row["file"], row["status"]) for row in map(json.loads, result.out.splitlines())]
    assert rows == [("absent", "error"), ("marked", "read"), ("plain", "unmarked")]
    assert result.returncode == 2
    result = cli(*READ, "plain", "marked")
    assert re.findall(r"(?m)^\w+: \w+", result.out) == ["plain: unmarked", "marked: message"]
    assert result.returncode == 1


@pytest.mark.usefixtures("key")
@pytest.mark.parametrize(
    ("options", "complaint"),
    [(("--message", "tea"), "hexadecimal"), (("--message", "fff", "--bits", 8), "does not fit")],
)
def test_a_bad_message_is_refused_before_the_model_loads(cli, options, complaint):
    result = cli(*GENERATE, *MODEL, "--tokens", 9, *options, "Hi", prelude=WITHOUT_TORCH)
    assert (result.returncode, result.out) == (2, "")
    assert complaint in result.err


@pytest.mark.usefixtures("key")
def test_a_terminal_gets_no_control_codes_and_a_warning_for_a_weak_mark(tmp_path):
    tiny("llama").save_pretrained(tmp_path)
    vocabulary = {f"\x1b[{token}m": token for token in range(SIZE)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, "\x1b[5m"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    arguments = [*GENERATE, "--model", ".", "--message", "2a", "--tokens", "3", "Hi"]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    terminal = pexpect.spawn(
        sys.executable, ["-m", "identitylm", *arguments], cwd=tmp_path, env=env
    )
    terminal.timeout = 120
    shown = terminal.read().decode()
    assert len(re.findall(r"<U\+001B>\[\d+m", shown)) == 3
    assert "too short" in shown


@pytest.mark.parametrize("command", [READ, (*GENERATE, *MODEL, "--message=2a", "--tokens=9", "Hi")])
def test_an_unreadable_key_is_not_blamed_on_the_text(cli, tmp_path, command):
    (tmp_path / "key").write_bytes(b"\xff\x00")
    result = cli(*command, stdin="Some words.")
    assert (result.returncode, result.err.startswith("error: --key: ")) == (2, True)


def test_a_key_file_survives_an_editor_and_damage_is_noticed(tmp_path):
    key = WatermarkKey.generate()
    (tmp_path / "key").write_bytes(key.to_text().replace("\n", "\r\n").encode("utf-8-sig"))
    assert WatermarkKey.load(tmp_path / "key") == key
    lines = key.to_text().split("\n")
    lines[2] = "BA"[lines[2][0] == "B"] + lines[2][1:]
    with pytest.raises(DamagedKeyError, match="checksum"):
        WatermarkKey.from_text("\n".join(lines))
