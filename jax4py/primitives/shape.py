"""Primitives that move, copy or add up entries. All are linear, and they transpose in pairs.

A linear operation is its own derivative, so its JVP applies it to the tangent. Copying an entry
(`broadcast`) transposes to adding the copies up (`reduce_sum`), and taking a part (`window`) to
putting it back among zeros (`embed`).
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jax4py.core import LARGE, Array, Primitive, Shape, or_zeros
from jax4py.errors import ShapeError

Axes = tuple[int, ...]


def linear(name: str, evaluate: Callable, **rules: Any) -> Primitive:
    """A primitive that is linear in all its operands together."""

    def jvp(tangents: list, operands: list, result: Array, **params: Any) -> Array:
        return primitive(*map(or_zeros, tangents, operands), **params)

    primitive = Primitive(name, evaluate, jvp=jvp, **rules)
    return primitive


def shifted(axes: Axes) -> Axes:
    """Where these axes are once a batch axis stands before them."""
    return tuple(axis + 1 for axis in axes)


def with_shape(x: Array, shape: Shape) -> Array:
    return x if x.shape == shape else reshape(x, shape=shape)


def broadcast_to(x: Array, shape: Shape) -> Array:
    return x if x.shape == shape else broadcast(x, shape=shape)


def permute(x: Array, axes: Sequence[int]) -> Array:
    return x if list(axes) == sorted(axes) else transpose(x, axes=tuple(axes))


def move_axis(x: Array, source: int, destination: int) -> Array:
    axes = [axis for axis in range(x.ndim) if axis != source]
    axes.insert(destination, source)
    return permute(x, axes)


def pad_rank(x: Array, rank: int) -> Array:
    """Give each example of a batch `rank` axes, as broadcasting would, behind the batch axis."""
    return with_shape(x, x.shape[:1] + (1,) * (rank + 1 - x.ndim) + x.shape[1:])


def batch_size(operands: Sequence[Array], mapped: Sequence[bool]) -> int:
    return operands[list(mapped).index(True)].shape[0]


def as_batch(x: Array, mapped: bool, size: int) -> Array:
    """Give `x` a batch axis if it has none, by repeating it."""
    return x if mapped else broadcast(x, shape=(size, *x.shape))


def all_batched(operands: Sequence[Array], mapped: Sequence[bool]) -> list[Array]:
    size = batch_size(operands, mapped)
    return [as_batch(x, has, size) for x, has in zip(operands, mapped, strict=True)]


def joint_shape(*shapes: Shape) -> Shape:
    """The shape that these shapes broadcast to."""
    joint = shapes[0]
    for shape in shapes:
        if shape == joint or not shape:
            continue
        if len(shape) > len(joint):
            joint, shape = shape, joint
        sizes = list(joint)
        for axis, size in enumerate(shape, len(joint) - len(shape)):
            if sizes[axis] == 1:
                sizes[axis] = size
            elif size not in (1, sizes[axis]):
                raise ShapeError(
                    f"Incompatible shapes for broadcasting: {' and '.join(map(str, shapes))}.\n"
                    "Compared from the last axis backwards, sizes must be equal or 1."
                )
        joint = tuple(sizes)
    return joint


def sum_to(x: Array, shape: Shape) -> Array:
    """Undo broadcasting: add up the axes along which `shape` was stretched to `x.shape`."""
    added = len(x.shape) - len(shape)
    stretched = [axis for axis, size in enumerate(shape, added) if size != x.shape[axis]]
    return with_shape(reduce_sum(x, axes=(*range(added), *stretched)), shape)


def _reshape_type(x: Array, shape: Shape) -> tuple:
    if math.prod(shape) != math.prod(x.shape):
        raise ShapeError(f"Cannot reshape an array of shape {x.shape} into shape {shape}.")
    return shape, x.dtype


reshape = linear(
    "reshape",
    lambda x, shape: x.reshape(shape),
    source="{0}.reshape({shape})",
    result_type=_reshape_type,
    transpose=lambda cotangent, x, shape: [reshape(cotangent, shape=x.shape)],
    batch=lambda xs, _, shape: reshape(xs[0], shape=(xs[0].shape[0], *shape)),
)

transpose = linear(
    "transpose",
    lambda x, axes: x.transpose(axes),
    source=lambda x: "{0}.T" if len(x.shape) == 2 else "{0}.transpose({axes})",
    result_type=lambda x, axes: (tuple(x.shape[axis] for axis in axes), x.dtype),
    transpose=lambda cotangent, x, axes: [permute(cotangent, np.argsort(axes).tolist())],
    batch=lambda xs, _, axes: transpose(xs[0], axes=(0, *shifted(axes))),
)

broadcast = linear(
    "broadcast",
    lambda x, shape: np.full(shape, x),
    source="np.full({shape}, {0})",
    fresh=True,
    result_type=lambda x, shape: (shape, x.dtype),
    transpose=lambda cotangent, x, shape: [sum_to(cotangent, x.shape)],
    batch=lambda xs, _, shape: broadcast_to(pad_rank(xs[0], len(shape)), (xs[0].shape[0], *shape)),
)


def reduced_type(x: Array, axes: Axes) -> tuple:
    return tuple([size for axis, size in enumerate(x.shape) if axis not in axes]), x.dtype


def kept_shape(shape: Shape, axes: Axes) -> Shape:
    """The shape of a reduction that leaves each reduced axis in place, with size 1."""
    return tuple([1 if axis in axes else size for axis, size in enumerate(shape)])


def _sum_transpose(cotangent: Array, x: Array, axes: Axes) -> list[Array]:
    if cotangent.shape:
        cotangent = with_shape(cotangent, kept_shape(x.shape, axes))
    return [broadcast_to(cotangent, x.shape)]


def accumulator(dtype: np.dtype, terms: int) -> np.dtype:
    """The dtype in which to add terms one by one. In float32, a million of them drift by 1%."""
    drifts = dtype == np.float16 or (dtype.kind == "f" and terms >= LARGE)
    return np.dtype(np.float64) if drifts else dtype


def _is_short_sum(x: Any) -> bool:
    return math.prod(x.shape) < LARGE and x.dtype != np.float16


def _sum(x: np.ndarray, axes: Axes) -> np.ndarray:
    if x.ndim == 1 or _is_short_sum(x):  # NumPy adds a vector in pairs
        return np.add.reduce(x, axes, x.dtype)
    wide = accumulator(x.dtype, math.prod(x.shape[axis] for axis in axes))
    return np.add.reduce(x, axes, wide).astype(x.dtype, copy=False)


reduce_sum = linear(
    "reduce_sum",
    _sum,
    source=lambda x: "np.add.reduce({0}, {axes}, {0}.dtype)" if _is_short_sum(x) else None,
    fresh=True,
    result_type=reduced_type,
    transpose=_sum_transpose,
    batch=lambda xs, _, axes: reduce_sum(xs[0], axes=shifted(axes)),
)


def _window_type(x: Array, slices: tuple) -> tuple:
    sizes, shape = iter(x.shape), []
    for part in slices:
        size = 1 if part is None else next(sizes)
        if not isinstance(part, int):
            shape.append(len(range(size)[part or slice(None)]))
    return (*shape, *sizes), x.dtype


# NumPy's basic indexing: each of `slices` is a slice, an integer, or None for a new axis.
window = linear(
    "slice",
    lambda x, slices: x[slices],
    source="{0}[{slices}]",
    result_type=_window_type,
    transpose=lambda cotangent, x, slices: [embed(cotangent, slices=slices, shape=x.shape)],
    batch=lambda xs, _, slices: window(xs[0], slices=(slice(None), *slices)),
)


def slice_axis(x: Array, axis: int, *bounds: int | None) -> Array:
    """`x[start:stop:step]` along one axis."""
    return window(x, slices=(slice(None),) * axis + (slice(*bounds),))


def _embed(x: np.ndarray, slices: tuple, shape: Shape) -> np.ndarray:
    result = np.zeros(shape, x.dtype)
    result[slices] = x
    return result


embed = linear(
    "embed",
    _embed,
    fresh=True,
    result_type=lambda x, slices, shape: (shape, x.dtype),
    transpose=lambda cotangent, x, slices, shape: [window(cotangent, slices=slices)],
    batch=lambda xs, _, slices, shape: embed(
        xs[0], slices=(slice(None), *slices), shape=(xs[0].shape[0], *shape)
    ),
)


def _concatenate_type(*parts: Array, axis: int) -> tuple:
    if len({(len(x.shape), x.shape[:axis], x.shape[axis + 1 :]) for x in parts}) > 1:
        shapes = ", ".join(str(x.shape) for x in parts)
        raise ShapeError(f"Arrays joined along axis {axis} must agree on the others: {shapes}.")
    shape = list(parts[0].shape)
    shape[axis] = sum(x.shape[axis] for x in parts)
    return tuple(shape), parts[0].dtype


def _concatenate_transpose(cotangent: Array, *parts: Array, axis: int) -> list[Array]:
    pieces, start = [], 0
    for part in parts:
        pieces.append(slice_axis(cotangent, axis, start, start + part.shape[axis]))
        start += part.shape[axis]
    return pieces


concatenate = linear(
    "concatenate",
    lambda *parts, axis: np.concatenate(parts, axis),
    source="np.concatenate([{operands}], {axis})",
    fresh=True,
    result_type=_concatenate_type,
    transpose=_concatenate_transpose,
    batch=lambda parts, mapped, axis: concatenate(*all_batched(parts, mapped), axis=axis + 1),
)
