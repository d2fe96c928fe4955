"""What `vmap` does with one choice of axes, or why that choice does not fit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import jax4py as jax
import jax4py.numpy as jnp
from grader.pictures.labels import count, function_name
from grader.pictures.leaves import leaf_names
from grader.pictures.tiles import MOST, Tiles

Axes = tuple[int | None, ...]
Named = list[tuple[str, Tiles]]


@dataclass
class Batch:
    inputs: Named
    #: How many examples there are, or None if the inputs do not agree on that.
    size: int | None = None
    #: With the examples along axis 0.
    outputs: Named = field(default_factory=list)
    problem: str = ""


def rank(arg: Any) -> int:
    """How many axes all the arrays in this argument have."""
    return min(map(np.ndim, jax.tree.leaves(arg)), default=0)


def run_batch(
    f: Callable[..., Any], args: tuple[Any, ...], names: list[str], in_axes: Axes
) -> Batch:
    """Map `f` over the examples that are drawn, so a large batch costs no more than a small one."""
    inputs = [
        (name, Tiles.of(np.asarray(leaf), np.shape(leaf), axis))
        for called, arg, axis in zip(names, args, in_axes, strict=True)
        for name, leaf in zip(leaf_names(called, arg), jax.tree.leaves(arg), strict=True)
    ]
    lengths = {name: tiles.shape[tiles.axis] for name, tiles in inputs if tiles.axis is not None}
    if not lengths:
        return Batch(inputs, problem="Every input is shared, so there is nothing to map over.")
    if len(set(lengths.values())) > 1:
        each = " but ".join(f"“{name}” gives {count(n, 'example')}" for name, n in lengths.items())
        problem = f"{each}. Mapped inputs are paired one by one, so their lengths must be equal."
        return Batch(inputs, problem=problem)
    size = max(lengths.values())

    try:
        with np.errstate(all="ignore"):
            result = jax.vmap(f, in_axes)(*map(_first_examples, args, in_axes))
    except Exception as error:
        return Batch(inputs, size, problem=_why_it_failed(f, inputs, error))
    outputs = [
        (name, Tiles.of(np.asarray(leaf), (size, *np.shape(leaf)[1:]), 0))
        for name, leaf in zip(leaf_names("result", result), jax.tree.leaves(result), strict=True)
    ]
    return Batch(inputs, size, outputs)


def _first_examples(arg: Any, axis: int | None) -> Any:
    if axis is None:
        return arg
    index = (slice(None),) * axis + (slice(MOST),)
    return jax.tree.map(lambda leaf: jnp.asarray(leaf)[index], arg)


def _why_it_failed(f: Callable[..., Any], inputs: Named, error: Exception) -> str:
    shapes = " and ".join(
        f"“{name}” has shape {_example_shape(tiles)}" for name, tiles in inputs[:MOST]
    )
    reason = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"In each example {shapes}, so {function_name(f)} fails: {reason}"


def _example_shape(tiles: Tiles) -> tuple[int, ...]:
    return tuple(length for axis, length in enumerate(tiles.shape) if axis != tiles.axis)
