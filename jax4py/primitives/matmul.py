"""The matrix product, on stacks of matrices. `dot`, `tensordot` and `einsum` are built on it."""

import math

from jax4py.core import Array, Primitive
from jax4py.errors import ShapeError
from jax4py.primitives.elementwise import aligned, sum_of_partials, unknown
from jax4py.primitives.shape import joint_shape, transpose, with_shape


def swap_last(x: Array) -> Array:
    """Transpose each matrix in a stack."""
    last = len(x.shape) - 1
    return transpose(x, axes=(*range(last - 1), last, last - 1))


def _matmul_type(x: Array, y: Array) -> tuple:
    if x.shape[-1] != y.shape[-2]:
        raise ShapeError(f"Cannot multiply matrices of shapes {x.shape} and {y.shape}.")
    return (*joint_shape(x.shape[:-2], y.shape[:-2]), x.shape[-2], y.shape[-1]), x.dtype


def product(x: Array, y: Array) -> Array:
    """`matmul`, with a stack that shares one matrix done as a single large product."""
    if len(x.shape) > 2 and len(y.shape) == 2:
        rows = with_shape(x, (math.prod(x.shape[:-1]), x.shape[-1]))
        return with_shape(matmul(rows, y), (*x.shape[:-1], y.shape[1]))
    if len(x.shape) == 2 and len(y.shape) > 2:
        return swap_last(product(swap_last(y), swap_last(x)))
    if len(x.shape) > 2 and x.shape[-1] == y.shape[-2] == 1:
        return x * y  # outer products, which NumPy's matmul is slow at
    return matmul(x, y)


def _matmul_transpose(cotangent: Array, x: Array, y: Array) -> list:
    if unknown(x):
        return [product(cotangent, swap_last(y)), None]
    return [None, product(swap_last(x), cotangent)]


def _matmul_batch(operands: list[Array], mapped: list[bool]) -> Array:
    return product(*aligned(operands, mapped))


matmul: Primitive = Primitive(
    "matmul",
    lambda x, y: x.dot(y) if x.ndim == y.ndim == 2 else x @ y,  # dot is quicker to call
    source=lambda x, y: "{0}.dot({1})" if len(x.shape) == len(y.shape) == 2 else "{0} @ {1}",
    fresh=True,
    result_type=_matmul_type,
    jvp=sum_of_partials(
        lambda tangent, x, y, z: matmul(tangent, y), lambda tangent, x, y, z: matmul(x, tangent)
    ),
    linear_in=[[0], [1]],
    transpose=_matmul_transpose,
    batch=_matmul_batch,
)
