"""Beam search over a language model's tokens, steered by a guide. Importing this loads torch.

    found = BeamSearch(model).run(prompts, guide, state, width=8, steps=6, keep=4)

Each fork of each `Prompt` is one search. All run in one batch, and a prompt is read once however
many searches start from it. `state` is the guide's own dataclass of tensors, with one row for each
search, in the order of the prompts and their forks; `found` has that order too. See `Guide`.
"""

from identitylm.models.beam_search.beams import BeamSearch, Hypothesis, Prompt
from identitylm.models.beam_search.guide import Guide, NextTokens, Predictions

__all__ = ["BeamSearch", "Guide", "Hypothesis", "NextTokens", "Predictions", "Prompt"]
