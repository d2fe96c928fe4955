"""Reverse mode, in two steps: linearize, then transpose.

Run forward mode with tangents that only *record* what is done to them. The primals are computed
as usual, and the record is a linear program: the function's Jacobian, in factored form. Walking
that program backwards, transposing each step, multiplies by the Jacobian from the other side.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jax4py import dtypes
from jax4py.core import Array, Concrete, Var, or_zeros, running
from jax4py.errors import ArgumentError, UnsupportedError, entry_point, name_of, transformed
from jax4py.primitives.elementwise import add
from jax4py.primitives.shape import sum_to
from jax4py.program import Program, Recorder, has_effect, lift_constants, prune, with_constants
from jax4py.transforms.arguments import (
    Argnums,
    Flat,
    flatten,
    is_float,
    of_chosen,
    require_floats,
    tangent_for_user,
    tangents_from_user,
)
from jax4py.transforms.forward import Tangents, push_forward
from jax4py.tree_util import Partial, PyTreeDef


def record_linear(
    fun: Callable, primals: Sequence[Array], transform: str
) -> tuple[list[Array], Program]:
    """The results of a flat function, and the linear program from input to output tangents."""
    results: list[Array] = []

    def on_tangents(*tangents: Array) -> Tangents:
        wanted = [tangent if is_float(tangent) else None for tangent in tangents]
        results[:], pushed = push_forward(fun, primals, wanted, transform)
        return pushed

    outer, running.linearizing = running.linearizing, True
    try:
        return results, Recorder(transform, fun).run(on_tangents, primals)
    finally:
        running.linearizing = outer


def pull_back(program: Program, cotangents: Tangents, once: bool = False) -> list[Array | None]:
    """Run a linear program backwards. If that happens only `once`, free it along the way."""
    totals: dict[Var, Array] = {}

    def accumulate(atoms: Sequence[Any], contributions: Tangents) -> None:
        for var, cotangent in zip(atoms, contributions, strict=False):
            if cotangent is not None and type(var) is Var:
                if cotangent.shape != var.shape:
                    cotangent = sum_to(cotangent, var.shape)
                totals[var] = add(totals[var], cotangent) if var in totals else cotangent

    accumulate(program.outputs, cotangents)
    equations = program.equations if once else list(program.equations)
    while equations:
        primitive, inputs, outputs, params = equations.pop()
        if primitive.multiple_results:
            arrived = [totals.pop(var, None) for var in outputs]
            if any(cotangent is not None for cotangent in arrived):
                accumulate(inputs, primitive.transpose(arrived, *inputs, **params))
        elif outputs[0] in totals:
            accumulate(inputs, primitive.transpose(totals.pop(outputs[0]), *inputs, **params))
    return [totals.get(var) for var in program.inputs]


class Side(NamedTuple):
    """What is kept of a function's inputs, or of its outputs, once it has run."""

    types: list[Var]
    structure: PyTreeDef

    def for_user(self, tangents: Tangents) -> Any:
        return self.structure.unflatten(map(tangent_for_user, tangents, self.types))


@entry_point
def linearize(fun: Callable, *primals: Any, has_aux: bool = False) -> tuple:
    """Evaluate `fun(*primals)`, and return with it a function that does its JVPs at that point."""

    def pushforward(linear: Program, inputs: Side, outputs: Side, *tangents: Any) -> Any:
        given = tangents_from_user(tangents, *inputs, "tangent", f"the input of `{name}`")
        return outputs.for_user(linear(*map(or_zeros, given, inputs.types)))

    name = name_of(fun)
    return value_and_map(fun, primals, has_aux, "linearize", pushforward)


@entry_point
def vjp(fun: Callable, *primals: Any, has_aux: bool = False) -> tuple:
    """Evaluate `fun(*primals)`, and return with it a function that does vector-Jacobian products.

    >>> value, pullback = vjp(lambda x, y: x * y, 2.0, 3.0)
    >>> print(*pullback(1.0))
    3.0 2.0
    """

    def pullback(linear: Program, inputs: Side, outputs: Side, cotangent: Any) -> tuple:
        given = tangents_from_user(cotangent, *outputs, "cotangent", f"the output of `{name}`")
        return inputs.for_user(pull_back(linear, given))

    name = name_of(fun)
    return value_and_map(fun, primals, has_aux, "vjp", pullback)


def value_and_map(
    fun: Callable, primals: tuple, has_aux: bool, transform: str, use: Callable
) -> tuple:
    """`fun`'s value, and a function that calls `use` with the linear program and its two sides.

    That function is a tree whose leaves are the residuals, the values that the program keeps. So
    a pullback can itself pass through jit or vmap, or be saved by a custom rule.
    """
    arrays, structure = flatten(primals)
    flat = Flat(fun, structure, has_aux)
    results, program = record_linear(flat, arrays, transform)
    inputs = Side(list(program.inputs), structure)
    outputs = Side(list(map(Var.like, results)), flat.out_structure)
    program = prune(program, keep=has_effect)
    residuals = lift_constants(program, Array)

    @transformed(use)
    def restored(residuals: list[Array], *args: Any) -> Any:
        return use(with_constants(program, residuals), inputs, outputs, *args)

    pair = outputs.structure.unflatten(results), Partial(restored, residuals)
    return (*pair, flat.aux) if has_aux else pair


def value_and_grad(
    fun: Callable,
    argnums: Argnums = 0,
    has_aux: bool = False,
    holomorphic: bool = False,
    allow_int: bool = False,
) -> Callable:
    """Like `grad`, but the new function returns `(value, gradient)` from a single pass."""
    if holomorphic:
        raise UnsupportedError("Complex numbers, and so holomorphic=True, are out of scope.")

    @transformed(fun)
    def value_and_gradient(*args: Any, **kwargs: Any) -> tuple:
        partial, chosen = of_chosen(fun, argnums, args, kwargs)
        arrays, structure = flatten(chosen)
        if not allow_int:
            require_floats(arrays, "grad", fun)
        flat = Flat(partial, structure, has_aux)
        results, program = record_linear(flat, arrays, "grad")
        value = one_number(flat.out_structure.unflatten(results), name_of(fun))
        one = Concrete(np.array(1, value.dtype).reshape(value.shape), value.weak_type)
        cotangents = pull_back(program, [one], once=True)
        gradients = structure.unflatten(map(tangent_for_user, cotangents, arrays))
        gradient = gradients if isinstance(argnums, Sequence) else gradients[0]
        return ((value, flat.aux) if has_aux else value), gradient

    return value_and_gradient


def grad(fun: Callable, argnums: Argnums = 0, has_aux: bool = False, **options: bool) -> Callable:
    """The gradient of a function that returns one number, by the arguments in `argnums`.

    With `has_aux`, `fun` returns `(number, extras)` and the new function `(gradient, extras)`.

    >>> print(grad(lambda x: x**3)(2.0))
    12.0
    """
    both = value_and_grad(fun, argnums, has_aux, **options)

    @transformed(fun)
    def gradient_of(*args: Any, **kwargs: Any) -> Any:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return gradient_of


def one_number(value: Any, name: str) -> Array:
    if not isinstance(value, Array):
        got = "None.\nIs a `return` missing?"
        if value is not None:
            got = f"a {type(value).__name__}.\nTo return (number, extras), pass has_aux=True."
    elif value.size != 1:
        got = (
            f"shape {value.shape}.\nReduce it with .sum() or .mean(), "
            f"or ask jvp, vjp or jacrev about all {value.size} outputs."
        )
    elif not is_float(value):
        got = f"{dtypes.in_words(value)}.\nOnly floats have derivatives."
    else:
        return value
    raise ArgumentError(
        f"grad needs a function that returns one number, but `{name}` returned {got}"
    )
