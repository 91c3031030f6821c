import shutil

import pytest
from huggingface_hub import hf_hub_download

from identitylm import ModelError
from identitylm.models import load_tokenizer

T5 = "google/flan-t5-small"


def test_a_folder_with_only_a_sentencepiece_model(tmp_path):
    for name in ("spiece.model", "config.json", "tokenizer_config.json"):
        shutil.copy(hf_hub_download(T5, name), tmp_path)
    text = "Please pay the café by Friday."
    assert load_tokenizer(str(tmp_path)).encode(text).ids == load_tokenizer(T5).encode(text).ids


def test_a_missing_folder_is_named():
    with pytest.raises(ModelError, match=r"folder \./nothing does not exist"):
        load_tokenizer("./nothing")
