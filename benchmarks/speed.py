"""Signing and verifying through the API, each beside its baseline."""

import statistics
from functools import partial

import torch
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from transformers import AutoModelForSeq2SeqLM

from benchmarks.corpus import nearest
from benchmarks.parties import new_parties
from benchmarks.setting import Setting
from benchmarks.tables import Table, Tables, duration
from benchmarks.timing import seconds
from identitylm import Identity, Judge, sign, verify
from identitylm.models import best_device, load_tokenizer, running

BASELINE = "google/flan-t5-base"
HEADER = "through the API", "median", "baseline", "worst ratio", "median ratio"


def _row(what: str, baseline: str, times: list[tuple[float, float]]) -> list[str]:
    ours, theirs = (duration(statistics.median(side)) for side in zip(*times, strict=True))
    ratios = [one / other for one, other in times]
    worst, median = f"{max(ratios):.2f}", statistics.median(ratios)
    return [what, ours, f"{theirs} for {baseline}", worst, f"{median:.2f}"]


def _mails(setting: Setting) -> list[str]:
    return nearest(setting.emails(), setting.size(100, 20))[: setting.size(17, 2)]


def signing(
    setting: Setting, writer: Identity, reader: Identity, judge: Judge, baseline: str
) -> list[str]:
    tokenizer, device = load_tokenizer(baseline), best_device()
    model = AutoModelForSeq2SeqLM.from_pretrained(baseline).to(device)

    @running()
    def generate(text: str) -> object:
        tokens = torch.tensor([tokenizer.encode(text).ids], device=device)
        count = tokens.shape[1]
        return model.generate(tokens, min_new_tokens=count, max_new_tokens=count).tolist()

    ours = partial(sign, signer=writer, to=reader.public, judge=judge)
    # The first mail warms both up.
    _, *times = [
        (seconds(partial(ours, m)), seconds(partial(generate, m))) for m in _mails(setting)
    ]
    return _row("sign, with the model loaded", "flan-t5-base to generate as many tokens", times)


def _verifying(setting: Setting, writer: Identity, reader: Identity) -> list[str]:
    key, times = Ed25519PrivateKey.generate(), []
    for mail in _mails(setting)[1:]:
        text = sign(mail, writer, to=reader.public, pad="code").text
        ours = partial(verify, text, reader, signer=writer.public)
        theirs = partial(key.public_key().verify, key.sign(text.encode()), text.encode())
        times.append((seconds(ours, 300), seconds(theirs, 300)))
    return _row("verify, with the key exchange", "an Ed25519 check", times)


def against_baselines(setting: Setting) -> Tables:
    parties = new_parties(setting.folder("speed"))
    rows = [signing(setting, *parties, Judge(), BASELINE), _verifying(setting, *parties)]
    yield Table("speed", HEADER, rows)
