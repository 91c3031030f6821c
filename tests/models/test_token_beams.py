import copy
import random
from dataclasses import dataclass

import pytest
import torch

from identitylm.errors import InputError, ModelError
from identitylm.models.beam_search import BeamSearch, NextTokens, Predictions, Prompt
from tests.support.tiny_models import CONFIGS, SIZE, HostReads, build, needs_gpu, tiny


@dataclass(frozen=True)
class Sums:
    total: torch.Tensor
    left: torch.Tensor


class Summing:
    """Offers, bans, rescores and finishes by the sum of a beam's tokens, so order matters."""

    def candidates(self, state, predictions):
        top = predictions.top(3)
        tokens = torch.cat([top, state.total[:, None] % SIZE, top[:, :1]], 1)
        sums = state.total[:, None] + tokens
        scores = torch.where(sums % 5 == 0, -torch.inf, predictions.of(tokens) - sums % 3)
        return NextTokens(tokens, scores, (sums % 11 == 0) | (state.left[:, None] == 1))

    def advance(self, state, tokens):
        return Sums(state.total + tokens, state.left - 1)


def sums(lengths, device="cpu"):
    return Sums(torch.arange(len(lengths), device=device), torch.tensor(lengths, device=device))


def prompts_for(model, seed):
    draw = random.Random(seed)

    def tokens():
        return draw.choices(range(SIZE), k=draw.randint(3, 20))

    prompts = []
    for count in (3, 1, 2):
        read = tokens()
        source = tokens() if model.config.is_encoder_decoder else ()
        prompts.append(Prompt(read, draw.sample(range(1, len(read) + 1), count), source))
    return prompts


@torch.inference_mode()
def plain_search(model, prompt, fork, total, length, width, keep):
    """The same search with lists, and with the whole model run for every token."""
    beams, done = [(0.0, 0.0, ())], []
    for left in range(length, 0, -1):
        offers = []
        for score, chance, tokens in beams:
            read = torch.tensor([[*prompt.tokens[:fork], *tokens]])
            if prompt.source:
                output = model(torch.tensor([prompt.source]), decoder_input_ids=read)
            else:
                output = model(read)
            chances, before = output.logits[0, -1].log_softmax(0), total + sum(tokens)
            for token in {*chances.topk(3).indices.tolist(), before % SIZE}:
                gain, after = chances[token].item(), before + token
                if after % 5:
                    offer = (score + gain - after % 3, chance + gain, (*tokens, token))
                    (done if after % 11 == 0 or left == 1 else offers).append(offer)
        beams = sorted(offers, reverse=True)[:width]
    return sorted(done, reverse=True)[:keep]


@pytest.mark.parametrize("name", CONFIGS)
def test_the_search_finds_what_a_plain_one_finds(name):
    model, lengths = tiny(name), [6, 2, 5, 7, 1, 4]
    prompts = prompts_for(model, name)
    forks = [(prompt, fork) for prompt in prompts for fork in prompt.forks]
    expected = [
        plain_search(model, *fork, total, length, width=4, keep=5)
        for total, (fork, length) in enumerate(zip(forks, lengths, strict=True))
    ]
    for look_every in (1, 2, 100):
        search = BeamSearch(model, look_every)
        found = search.run(prompts, Summing(), sums(lengths), width=4, steps=7, keep=5)
        for ours, plain in zip(found, expected, strict=True):
            assert [each.tokens for each in ours] == [tokens for _, _, tokens in plain]
            numbers = [n for each in ours for n in (each.score, each.log_probability)]
            assert numbers == pytest.approx([n for each in plain for n in each[:2]], abs=1e-3)


@pytest.mark.parametrize("size", [1000, 4096, 4113])
def test_the_top_tokens_are_exact(size):
    logits = torch.randn(5, size, generator=torch.manual_seed(size))
    logits[0, -1] = 9
    assert torch.equal(Predictions(logits).top(9), logits.topk(9).indices)


@pytest.mark.parametrize("name", CONFIGS)
def test_bfloat16_keeps_the_models_probabilities(name):
    model = copy.deepcopy(tiny(name)).bfloat16()
    prompt = prompts_for(model, 2)[1]
    found = BeamSearch(model).run([prompt], Summing(), sums([1]), width=1, steps=1)
    ((_, chance, _),) = plain_search(model, prompt, *prompt.forks, 0, 1, width=1, keep=1)
    assert found[0][0].log_probability == pytest.approx(chance, abs=0.1)


@pytest.mark.parametrize("name", CONFIGS)
def test_the_host_reads_nothing_between_two_looks(name):
    def reads(steps, look_every):
        search, state = BeamSearch(tiny(name), look_every), sums([steps] * 6)
        with HostReads() as counter:
            search.run(prompts_for(tiny(name), 3), Summing(), state, width=3, steps=steps, keep=99)
        return counter.count

    assert reads(8, look_every=8) == reads(2, look_every=8) < reads(8, look_every=1)


def test_searches_that_have_ended_are_not_run():
    rows = []

    class Counting(Summing):
        def candidates(self, state, predictions):
            rows.append(len(predictions.logits))
            return super().candidates(state, predictions)

    prompts = [Prompt([5, 6, 7, 8], [1, 2, 3, 4])]
    BeamSearch(tiny("llama")).run(
        prompts, Counting(), sums([2, 2, 2, 5]), width=3, steps=9, keep=50
    )
    assert len(rows) == 5
    assert rows[1] > 3 >= max(rows[2:])


@pytest.mark.parametrize(
    ("prompt", "steps", "reason"),
    [
        (Prompt([]), 1, "after a token"),
        (Prompt([1], [2]), 1, "after a token"),
        (Prompt([1], source=[1]), 1, "encoder"),
        (Prompt([1]), 0, "at least 1"),
        (Prompt([1] * 1020), 6, "1024 tokens"),
    ],
)
def test_an_impossible_search_is_refused(prompt, steps, reason):
    with pytest.raises(InputError, match=reason):
        BeamSearch(tiny("gpt2")).run([prompt], Summing(), sums([1]), width=2, steps=steps)


@pytest.mark.parametrize("kind", ["gemma2", "bart"])
def test_a_model_that_would_be_run_wrongly_is_refused(kind):
    small = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1}
    model = build(kind, **(small if kind == "bart" else CONFIGS["llama"][1]))
    with pytest.raises(ModelError, match=kind):
        BeamSearch(model).run([Prompt([1])], Summing(), sums([1]), width=2, steps=1)


@needs_gpu
@pytest.mark.parametrize("name", CONFIGS)
def test_a_gpu_finds_what_the_cpu_finds(name):
    def tokens(device):
        model = copy.deepcopy(tiny(name)).to(device)
        found = BeamSearch(model).run(
            prompts_for(model, 1), Summing(), sums([12] * 6, device), width=4, steps=12, keep=3
        )
        return [[each.tokens for each in search] for search in found]

    assert tokens("cuda") == tokens("cpu")
