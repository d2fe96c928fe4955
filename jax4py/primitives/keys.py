"""Random bits without state: the Threefry-2x32 hash of a key and a counter, as in JAX.

A key is one array entry that holds two 32-bit words, so keys can be mapped and scanned over.
"""

import math

import numpy as np

from jax4py.dtypes import KEY, UINT
from jax4py.primitives.elementwise import FLAT, elementwise
from jax4py.primitives.functions import exp

ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
PARITY = np.uint32(0x1BD11BDA)


def _make_key(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    key = np.empty(np.broadcast_shapes(high.shape, low.shape), KEY)
    key["high"], key["low"] = high, low
    return key


def _threefry(counter: np.ndarray, key: np.ndarray) -> np.ndarray:
    words = (key["high"], key["low"], key["high"] ^ key["low"] ^ PARITY)
    a, b = words[0], words[1] + counter
    for block in range(1, 6):
        for bits in ROTATIONS[(block - 1) % 2]:
            a = a + b
            b = ((b << bits) | (b >> (32 - bits))) ^ a
        a = a + words[block % 3]
        b = b + words[(block + 1) % 3] + block
    return _make_key(a, b)


make_key = elementwise(_make_key, jvp=FLAT, dtype=KEY)
threefry = elementwise(_threefry, jvp=FLAT)
high_word = elementwise(lambda key: key["high"], name="high_word", jvp=FLAT, dtype=UINT)
low_word = elementwise(lambda key: key["low"], name="low_word", jvp=FLAT, dtype=UINT)

# The single-precision polynomials of M. Giles, "Approximating the erfinv function" (2010).
CENTRE = (2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06, 0.00021858087)
CENTRE_LOW = (-0.00125372503, -0.00417768164, 0.246640727, 1.50140941)
TAIL = (-0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773)
TAIL_LOW = (-0.0076224613, 0.00943887047, 1.00167406, 2.83297682)


def _erf_inv(x: np.ndarray) -> np.ndarray:
    w = -np.log1p(-x * x)
    centre = np.polyval(CENTRE + CENTRE_LOW, w - 2.5)
    tail = np.polyval(TAIL + TAIL_LOW, np.sqrt(w) - 3)
    return (x * np.where(np.abs(x) == 1, np.inf, np.where(w < 5, centre, tail))).astype(x.dtype)


# It turns uniform draws into normal ones.
erf_inv = elementwise(
    _erf_inv, jvp=lambda tangent, x, y: tangent * (math.sqrt(math.pi) / 2 * exp(y * y))
)
