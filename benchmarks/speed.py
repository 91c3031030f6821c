"""Time signing and verifying beside their baselines, and measure peak memory."""

import statistics
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from benchmarks.corpus import read_corpus
from benchmarks.parties import parties
from benchmarks.timing import command, seconds
from identitylm import Identity, sign, verify

BASELINE = "google/flan-t5-base"


def compare(name: str, ours: list[float], baseline: list[float]) -> None:
    ratios = [one / other for one, other in zip(ours, baseline, strict=True)]
    print(
        f"{name}: median {statistics.median(ours) * 1e3:.3f} ms against "
        f"{statistics.median(baseline) * 1e3:.3f} ms; ratio {statistics.median(ratios):.2f}, "
        f"at worst {max(ratios):.2f}"
    )


def against_baselines(mails: list[str], writer: Identity, reader: Identity) -> None:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    device = "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = AutoTokenizer.from_pretrained(BASELINE)
    model = AutoModelForSeq2SeqLM.from_pretrained(BASELINE).to(device)

    def generate(text: str) -> None:
        tokens = tokenizer(text, return_tensors="pt").input_ids.to(device)
        count = tokens.shape[1]
        model.generate(tokens, min_new_tokens=count, max_new_tokens=count, do_sample=False)

    signing = partial(sign, signer=writer, to=reader.public)
    signing(mails[0])
    generate(mails[0])
    times = [(seconds(partial(signing, m)), seconds(partial(generate, m))) for m in mails[1:]]
    compare(f"sign on {device}, against {BASELINE}", *map(list, zip(*times, strict=True)))

    key = Ed25519PrivateKey.generate()
    ours, baseline = [], []
    for text in (signing(mail, pad="code").text for mail in mails):
        check = partial(key.public_key().verify, key.sign(text.encode()), text.encode())
        ours.append(seconds(partial(verify, text, reader, signer=writer.public), 300))
        baseline.append(seconds(check, 300))
    compare("verify, against Ed25519", ours, baseline)


def command_line(folder: Path, texts: dict[str, str]) -> None:
    for size, text in texts.items():
        (draft := folder / size).write_text(text)
        for options in (["auto"], ["code"], ["auto", "--bits", "40"], ["auto", "--bits", "48"]):
            out = folder / "signed" / "".join(options)
            signing = "sign", draft, "--to", "reader@example.org", "--yes", "--out-dir", out
            measured = command(folder / "writer", *signing, "--pad", *options)
            print(f"{size}, sign --pad {' '.join(options)}: {measured}")
        checking = "verify", out / size, "--from", "writer@example.org"
        print(f"{size}, verify: {command(folder / 'reader', *checking)}")


@click.command(help=__doc__)
@click.argument("corpus", type=Path)
@click.option("--mails", default=16, help="How many mails of about 100 words to time.")
def main(corpus: Path, mails: int) -> None:
    texts = read_corpus(corpus)
    usual = sorted(texts, key=lambda text: abs(len(text.split()) - 100))[: mails + 1]
    joined = "\n\n".join(texts * 3)
    sizes = {
        f"{n:,} words": joined[: n * len(joined) // len(joined.split())] for n in (10**4, 10**5)
    }
    with TemporaryDirectory() as folder:
        writer, reader = parties(Path(folder))
        # First, because a child's peak memory starts from its parent's.
        command_line(Path(folder), {"100 words": usual[0], **sizes})
        against_baselines(usual, writer, reader)


if __name__ == "__main__":
    main()
