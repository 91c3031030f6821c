import numpy as np
import pytest
import torch
from hypothesis import given, strategies as st

from identitylm.models.splitmix import mix
from tests.support.tiny_models import needs_gpu

WORDS = st.integers(-(2**63), 2**63 - 1)


def split_mix(seed, number):
    word = (seed + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        word = (word ^ word >> shift) * factor % 2**64
    return word


def test_the_first_output_of_seed_zero_is_the_known_one():
    assert mix(np.array([0]), np.array([0])).view(np.uint64) == [0xE220A8397B1DCDAF]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=40))
def test_numpy_and_torch_agree_with_exact_integers(device, pairs):
    expected = [split_mix(*pair) for pair in pairs]
    assert mix(*np.array(pairs).T).view(np.uint64).tolist() == expected
    on_device = mix(*torch.tensor(pairs, device=device).T)
    assert [word % 2**64 for word in on_device.tolist()] == expected
