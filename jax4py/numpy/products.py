"""Products that sum over axes. Each arranges its operands so that one `matmul` does the work."""

import itertools
import math
import re
from typing import Any

import numpy as np

from jax4py.core import Array, ArrayLike, Concrete, Tracer
from jax4py.dtypes import INT
from jax4py.errors import ArgumentError, ShapeError, counted
from jax4py.numpy import shapes
from jax4py.numpy.axes import some_axes
from jax4py.primitives.elementwise import promote
from jax4py.primitives.indexing import gather
from jax4py.primitives.matmul import product
from jax4py.primitives.shape import broadcast_to, permute, reduce_sum, with_shape

# `precision` is accepted and has no effect: NumPy always multiplies at the dtype's full precision.


def matmul(a: ArrayLike, b: ArrayLike, *, precision: Any = None) -> Array:
    if not (isinstance(a, Array) and isinstance(b, Array) and a.dtype == b.dtype):
        a, b = promote(a, b)
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-2:][0]:
        raise ShapeError(
            f"Cannot take the matrix product of shapes {a.shape} and {b.shape}.\n{_mismatch(a, b)}"
        )
    if len(a.shape) > 1 and len(b.shape) > 1:
        return product(a, b)
    rows, columns = a.shape[-2:-1], b.shape[-1:] if b.ndim > 1 else ()
    result = product(
        a if rows else with_shape(a, (1, *a.shape)), b if columns else with_shape(b, (*b.shape, 1))
    )
    return with_shape(result, result.shape[:-2] + rows + columns)


def _mismatch(a: Array, b: Array) -> str:
    """Why two arrays have no matrix product."""
    if a.shape and b.shape:
        first = counted(a.shape[-1], "column") if a.ndim > 1 else f"length {a.size}"
        second = counted(b.shape[-2], "row") if b.ndim > 1 else f"length {b.size}"
        return f"The first has {first}, but the second has {second}."
    reason = f"The {'second' if a.shape else 'first'} is a scalar. To scale by it, use *."
    if isinstance(b if a.shape else a, Tracer):
        reason += "\nUnder vmap, a vector that all examples share needs in_axes=None."
    return reason


def tensordot(a: ArrayLike, b: ArrayLike, axes: Any = 2, *, precision: Any = None) -> Array:
    a, b = promote(a, b)
    if isinstance(axes, int | np.integer):
        axes = range(-axes, 0), range(axes)
    left, right = some_axes(axes[0], a.ndim), some_axes(axes[1], b.ndim)
    summed = [a.shape[axis] for axis in left]
    if summed != [b.shape[axis] for axis in right]:
        raise ShapeError(f"Axes {left} of shape {a.shape} do not match {right} of {b.shape}.")
    a = shapes.moveaxis(a, left, range(-len(left), 0))
    b = shapes.moveaxis(b, right, range(len(right)))
    rows, columns, inner = a.shape[: a.ndim - len(left)], b.shape[len(right) :], math.prod(summed)
    a, b = with_shape(a, (math.prod(rows), inner)), with_shape(b, (inner, math.prod(columns)))
    return with_shape(product(a, b), rows + columns)


def dot(a: ArrayLike, b: ArrayLike, *, precision: Any = None) -> Array:
    a, b = promote(a, b)
    if not a.shape or not b.shape:
        return a * b
    return matmul(a, b) if b.ndim <= 2 else tensordot(a, b, (-1, -2))


def vdot(a: ArrayLike, b: ArrayLike, *, precision: Any = None) -> Array:
    return matmul(shapes.ravel(a), shapes.ravel(b))


def inner(a: ArrayLike, b: ArrayLike, *, precision: Any = None) -> Array:
    a, b = promote(a, b)
    return tensordot(a, b, (-1, -1)) if a.shape and b.shape else a * b


def outer(a: ArrayLike, b: ArrayLike) -> Array:
    return shapes.ravel(a)[:, None] * shapes.ravel(b)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    a, b = promote(a, b)
    rank = max(a.ndim, b.ndim)
    left, right = [(1,) * (rank - x.ndim) + x.shape for x in (a, b)]
    a = with_shape(a, tuple(n for size in left for n in (size, 1)))
    b = with_shape(b, tuple(n for size in right for n in (1, size)))
    return with_shape(a * b, tuple(m * n for m, n in zip(left, right, strict=True)))


def cross(a: ArrayLike, b: ArrayLike) -> Array:
    a, b = promote(a, b)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise ShapeError(f"cross takes vectors of length 3, but got shapes {a.shape}, {b.shape}.")
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full", *, precision: Any = None) -> Array:
    a, v = sorted(promote(a, v, floating=True), key=lambda x: -x.size)
    taps = v.size
    margins = {"full": (taps - 1, taps - 1), "same": (taps // 2, (taps - 1) // 2), "valid": (0, 0)}
    if a.ndim != 1 or v.ndim != 1 or taps == 0 or mode not in margins:
        raise ArgumentError("convolve takes two non-empty vectors, and mode full, same or valid.")
    padded, v = shapes.pad(a, margins[mode]), v[::-1]
    count = padded.size - taps + 1
    # Multiply sliding windows by the kernel, a few taps at a time so that the windows stay small.
    width = min(taps, max(1, 2**20 // count))
    windows = np.arange(count, dtype=INT)[:, None] + np.arange(width, dtype=INT)
    terms = (
        gather(padded[start:], Concrete(windows[:, : taps - start])) @ v[start : start + width]
        for start in range(0, taps, width)
    )
    return sum(terms, next(terms))


# einsum. A term is an array with one label for each axis.

Term = tuple[Array, list[str]]


def einsum(
    subscripts: str, /, *operands: ArrayLike, optimize: Any = None, precision: Any = None
) -> Array:
    """Multiply the operands, and sum over every label that the output lacks."""
    inputs, arrow, output = str(subscripts).replace(" ", "").partition("->")
    specs = inputs.split(",")
    well_formed = all(re.fullmatch(r"[^\W\d]*(\.\.\.)?[^\W\d]*", s) for s in [*specs, output])
    if len(specs) != len(operands) or not well_formed:
        raise ArgumentError(f"einsum cannot read {subscripts!r} for {len(operands)} operand(s).")
    terms = [(x, _labels(spec, x.ndim)) for x, spec in zip(promote(*operands), specs, strict=True)]
    sizes: dict[str, int] = {}
    for x, labels in terms:
        if len(labels) != x.ndim:
            raise ShapeError(f"In einsum {subscripts!r}, no labels fit the shape {x.shape}.")
        for label, size in zip(labels, x.shape, strict=True):
            if 1 not in (size, sizes.get(label, 1)) and size != sizes[label]:
                raise ShapeError(f"In einsum, {label!r} has sizes {sizes[label]} and {size}.")
            sizes[label] = sizes.get(label, 1) if size == 1 else size
    if not arrow:
        output = "..." + "".join(sorted(label for label in sizes if inputs.count(label) == 1))
    wanted = _labels(output, len(output.replace("...", "")) + sum(map(str.isdigit, sizes)))
    if len(set(wanted)) < len(wanted) or not set(wanted) <= set(sizes):
        raise ArgumentError(f"In einsum {subscripts!r}, the output repeats or invents a label.")
    terms = [_diagonals(broadcast_to(x, _shape(labels, sizes)), labels) for x, labels in terms]
    while len(terms) > 1:
        terms = _contract_cheapest(terms, wanted, sizes)
    return _arranged(*terms[0], wanted)


def _labels(spec: str, rank: int) -> list[str]:
    """The axes that `...` stands for are numbered from the right, as broadcasting pairs them."""
    before, dots, after = spec.partition("...")
    hidden = range(rank - len(before + after) if dots else 0)
    return [*before, *map(str, reversed(hidden)), *after]


def _shape(labels: list[str], sizes: dict[str, int]) -> tuple[int, ...]:
    return tuple(sizes[label] for label in labels)


def _diagonals(x: Array, labels: list[str]) -> Term:
    """A label repeated within a term picks a diagonal."""
    for label in list(labels):
        while labels.count(label) > 1:
            i, j = [axis for axis, each in enumerate(labels) if each == label][:2]
            x = shapes.diagonal(x, 0, i, j)
            labels = [each for axis, each in enumerate(labels) if axis not in (i, j)] + [label]
    return x, labels


def _arranged(x: Array, labels: list[str], wanted: list[str]) -> Array:
    """Sum over the labels that are not wanted, and put the rest in order."""
    if unwanted := tuple(axis for axis, label in enumerate(labels) if label not in wanted):
        x = reduce_sum(x, axes=unwanted)
    left = [label for label in labels if label in wanted]
    return permute(x, [left.index(label) for label in wanted])


def _contract_cheapest(terms: list[Term], wanted: list[str], sizes: dict[str, int]) -> list[Term]:
    """Replace the two terms whose product is smallest by that product."""

    def others(pair: tuple[int, int]) -> list[Term]:
        return [term for i, term in enumerate(terms) if i not in pair]

    def kept(pair: tuple[int, int]) -> list[str]:
        needed = set(wanted).union(*[labels for _, labels in others(pair)])
        return [
            label
            for label in dict.fromkeys(terms[pair[0]][1] + terms[pair[1]][1])
            if label in needed
        ]

    pairs = itertools.combinations(range(len(terms)), 2)
    pair = min(pairs, key=lambda pair: math.prod(_shape(kept(pair), sizes)))
    (x, in_x), (y, in_y), keep = terms[pair[0]], terms[pair[1]], kept(pair)
    stack = [label for label in keep if label in in_x and label in in_y]
    rows = [label for label in keep if label not in in_y]
    columns = [label for label in keep if label not in in_x]
    summed = [label for label in in_x if label in in_y and label not in keep]

    def matrices(z: Array, labels: list[str], *groups: list[str]) -> Array:
        z = _arranged(z, labels, [label for group in groups for label in group])
        shape = tuple(math.prod(_shape(group, sizes)) for group in groups)
        return with_shape(z, shape if stack else shape[1:])

    x, y = matrices(x, in_x, stack, rows, summed), matrices(y, in_y, stack, summed, columns)
    labels = stack + rows + columns
    result = product(x, y) if summed else x * y
    return [*others(pair), (with_shape(result, _shape(labels, sizes)), labels)]
