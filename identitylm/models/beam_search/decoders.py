"""Running a model on the rows of a tree."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, no_grad, stack

from identitylm.errors import ModelError
from identitylm.models.beam_search.layers import in_place, joined
from identitylm.models.beam_search.llama import Llama, is_plain_llama
from identitylm.models.beam_search.t5 import T5
from identitylm.models.beam_search.tree import Predict, Tree

_ATTENTION = "identitylm_tree"


@no_grad()
def decoder_for(model: Any, *, packed: bool) -> "T5 | Llama | Causal":
    """Each has `start(tree, sources)`, which returns the function that runs the tree's rows."""
    config = model.config
    if config.model_type == "t5":
        return T5(model)
    if is_plain_llama(config.to_dict()):
        return Llama(config.to_dict(), model.state_dict(), joined if packed else in_place)
    # A recurrent or convolutional layer would read the rows of a tree as one text.
    layers = set(getattr(config.get_text_config(), "layer_types", None) or ()) - {"full_attention"}
    if config.is_encoder_decoder or layers or not model._supports_attention_backend:
        raise _unsupported(config)
    return Causal(model)


class Causal:
    """Any other decoder-only model of transformers, with its attention led through the tree."""

    def __init__(self, model: Any) -> None:
        from transformers import AttentionInterface

        self._model = model
        AttentionInterface.register(_ATTENTION, _attention)

    def start(self, tree: Tree, sources: Sequence[Sequence[int]]) -> Predict:
        def predict(tokens: Tensor, wanted: Tensor | None) -> Tensor:
            config = self._model.config
            usual, config._attn_implementation = config._attn_implementation, _ATTENTION
            try:
                output = self._model(
                    tokens[None],
                    position_ids=tree.positions[None],
                    use_cache=False,
                    logits_to_keep=0 if wanted is None else wanted,
                    tree=tree,
                )
            finally:
                config._attn_implementation = usual
            logits: Tensor = output.logits[0]
            return logits

        return predict


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: None, *, tree: Tree, **more: Any
) -> tuple[Tensor, None]:
    if any(more.get(name) is not None for name in ("softcap", "s_aux", "sliding_window")):
        raise _unsupported(module.config)
    query, key, value = (each[0].transpose(0, 1) for each in (query, key, value))
    mixed = tree.attend(module.layer_idx, query, stack([key, value], 1), more.get("scaling"))
    return mixed.view(1, *query.shape), None


def _unsupported(config: Any) -> ModelError:
    return ModelError(
        f"the beam search cannot run models of the type {config.model_type}",
        "use a T5, or a decoder-only model with plain attention, such as SmolLM2 or GPT-2",
    )
