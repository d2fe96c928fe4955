"""Numbers and names as short labels that are the same on every machine."""

import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

#: A float32 result this much smaller than its neighbours is usually a zero plus rounding error.
NOISE = 1e-6


def number(value: float) -> str:
    """Three significant digits, or every digit before the point up to 99999."""
    if math.isnan(value):
        return "NaN"
    sign = "−" if value < 0 else ""
    if math.isinf(value):
        return sign + "∞"
    # Rounding twice keeps a tie such as 0.3125 from being tipped by float32's last digit.
    size = float(f"{abs(value):.5g}")
    if 100 <= size < 100_000:
        return f"{sign}{size:.0f}"
    digits, _, exponent = f"{size:.3g}".partition("e")
    if exponent:
        return f"{sign}{digits}e{int(exponent)}".replace("-", "−")
    return sign + digits


def numbers(array: Any, most: int = 5) -> str:
    """A scalar, a short array in full, the start of a long vector, or else just the shape."""
    array = np.asarray(array)
    if array.ndim == 0:
        return number(float(array))
    if array.ndim > 1 and not 0 < array.size <= most:
        return f"of shape {array.shape}"
    if len(array) > most:
        start = ", ".join(numbers(entry) for entry in array[:2])
        return f"[{start}, … {len(array)} in all]"
    return f"[{', '.join(numbers(entry, most) for entry in array)}]"


def count(how_many: int, noun: str) -> str:
    return f"{how_many:,} {noun}{'' if how_many == 1 else 's'}"


def shorten(text: str, most: int = 24) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def entry_name(name: str, shape: Sequence[int], position: int) -> str:
    """How to index the entry at this position of the flattened array, as in `w[1, 0]`."""
    if not shape:
        return name
    index = np.unravel_index(position, shape)
    return f"{name}[{', '.join(str(int(i)) for i in index)}]"


def function_name(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    return shorten(name) if name.isidentifier() else "f"


def argument_names(function: Callable[..., Any], how_many: int) -> list[str]:
    """The function's own names for its first arguments, with stand-ins where it has none."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    names = [
        shorten(parameter.name)
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    ]
    stand_ins = ["x"] if how_many == 1 else [f"x{i}" for i in range(how_many)]
    return (names + stand_ins[len(names) :])[:how_many]
