"""Forward mode: carry a tangent beside every value, and apply the chain rule at each primitive.

This is the only place where anything is differentiated. Reverse mode is built from it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jax4py import tree
from jax4py.core import Array, Trace, Tracer
from jax4py.dtypes import float0
from jax4py.errors import (
    ArgumentError,
    ConcretizationTypeError,
    NoRuleError,
    entry_point,
    name_in_code,
    name_of,
)
from jax4py.transforms.arguments import (
    Flat,
    flatten,
    is_float,
    require_floats,
    tangent_for_user,
    tangents_from_user,
)

Tangents = Sequence[Array | None]  # None is a zero that costs nothing


class Dual(Tracer):
    """A value, the primal, together with its tangent."""

    __slots__ = ("primal", "tangent")

    def __init__(self, trace: Trace, primal: Array, tangent: Array) -> None:
        self.owner = trace
        self.primal = primal
        self.tangent = tangent
        self.shape = primal.shape
        self.dtype = primal.dtype
        self.weak_type = primal.weak_type

    def peek(self, how: str, error: type = ConcretizationTypeError) -> np.ndarray:
        if self.owner.finished:
            raise self.owner.escaped()
        return self.primal.peek(how, error)


class Forward(Trace):
    advice = (
        "A plain number carries no derivative, so the result would be silently wrong.\n"
        "Keep to jnp operations. To see a value, return it (has_aux=True) or use jax.debug.print; "
        "to treat it as a constant, use lax.stop_gradient."
    )

    def process(self, primitive: Any, operands: Sequence[Any], params: dict) -> Any:
        primals, tangents = self.split(operands)
        if primitive.multiple_results:
            results, result_tangents = primitive.jvp(tangents, primals, **params)
            self.check_below([*results, *result_tangents])
            return list(map(self.join, results, result_tangents))
        result = primitive(*primals, **params)
        if not is_float(result):
            return result
        if primitive.jvp is None:
            raise NoRuleError(
                f"`{self.function}` uses `{primitive}`, which has no derivative rule.\n"
                "Give it one with custom_jvp, or hold its input constant with lax.stop_gradient."
            )
        return self.join(result, primitive.jvp(tangents, primals, result, **params))

    def join(self, primal: Array, tangent: Array | None) -> Array:
        return primal if tangent is None else Dual(self, primal, tangent)

    def primal_of(self, x: Any) -> Any:
        return x.primal if isinstance(x, Dual) and x.owner is self else x

    def split(self, values: Sequence[Any]) -> tuple[list[Array], list[Array | None]]:
        """Primals and tangents. To this trace, anything but its own tracers is a constant."""
        primals, tangents = [], []
        for x in values:
            ours = x.owner is self
            primals.append(x.primal if ours else x)
            tangents.append(x.tangent if ours else None)
        return primals, tangents


def push_forward(
    fun: Callable, primals: Sequence[Array], tangents: Tangents, transform: str = "jvp"
) -> tuple[list[Array], list[Array | None]]:
    """The results of a flat function, and their tangents."""
    with Forward(transform, fun) as trace:
        results = fun(*map(trace.join, primals, tangents))
    if isinstance(fun, Flat) and fun.has_aux:
        fun.aux = tree.map(trace.primal_of, fun.aux)
    return trace.split(results)


@entry_point
def jvp(fun: Callable, primals: Sequence, tangents: Sequence, has_aux: bool = False) -> tuple:
    """Evaluate `fun(*primals)` and its derivative along `tangents`: a Jacobian-vector product.

    >>> value, slope = jvp(lambda x: x**2, (3.0,), (1.0,))
    >>> print(value, slope)
    9.0 6.0
    """
    if not isinstance(primals, tuple | list) or not isinstance(tangents, tuple | list):
        raise ArgumentError(
            "jvp takes a tuple of primals and a tuple of tangents, one for each argument.\n"
            f"For one argument, mind the commas: jvp({name_in_code(fun)}, (x,), (v,))."
        )
    arrays, structure = flatten(tuple(primals))
    whose = f"the input of `{name_of(fun)}`"
    given = tangents_from_user(tuple(tangents), arrays, structure, "tangent", whose)
    for x, tangent in zip(arrays, tree.leaves(tangents), strict=True):
        if getattr(tangent, "dtype", None) != float0:
            require_floats([x], "jvp", fun)
    flat = Flat(fun, structure, has_aux)
    results, pushed = push_forward(flat, arrays, given)
    value = flat.out_structure.unflatten(results)
    tangent = flat.out_structure.unflatten(map(tangent_for_user, pushed, results))
    return (value, tangent, flat.aux) if has_aux else (value, tangent)
