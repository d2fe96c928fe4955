"""Small programs, each of a kind that trips up autodiff systems, against JAX's stored values."""

import json
from pathlib import Path

import numpy as np
import pytest

import jax4py
from tests.engine import cases

EXPECTED = json.loads(Path(__file__).with_name("expected.json").read_text())


def test_every_case_has_its_values():
    assert {name for name in vars(cases) if name.startswith("case_")} == set(EXPECTED)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EXPECTED)
def test_case_gives_jaxs_values(name):
    leaves = jax4py.tree.leaves(getattr(cases, name)(jax4py, jax4py.numpy))
    for leaf, expected in zip(leaves, EXPECTED[name], strict=True):
        assert (list(leaf.shape), leaf.dtype.name) == (expected["shape"], expected["dtype"])
        np.testing.assert_allclose(np.ravel(leaf), expected["values"], rtol=1e-4, atol=1e-5)
