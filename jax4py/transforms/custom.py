"""Functions with the user's own derivative rule.

A call becomes one primitive, `custom_call`, which carries both the function and its rule, so the
rule survives `vmap` and `jit`. A `custom_jvp` rule is used as it is, and transposed for reverse
mode. A `custom_vjp` rule becomes a JVP whose linear part, `custom_pullback`, has a transpose but
cannot be evaluated.
"""

import functools
import inspect
import types
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from jax4py import dtypes, tree
from jax4py.core import Array, Call, Var, or_zeros, recording, running
from jax4py.errors import MissingError, RuleError, entry_point, name_of
from jax4py.primitives.shape import all_batched, batch_size
from jax4py.program import Program, record
from jax4py.transforms.arguments import (
    checked_tangent,
    flatten,
    is_float,
    of_chosen,
    tangent_for_user,
    tangents_from_user,
)
from jax4py.transforms.closures import call_replacing, closed_over
from jax4py.transforms.forward import Tangents, push_forward
from jax4py.transforms.linearity import LinearRecorder, not_linear
from jax4py.transforms.vmap import vmap


def _axes(mapped: Sequence[bool]) -> list[int | None]:
    return [0 if has else None for has in mapped]


def _call_batch(operands: list, mapped: list[bool], body: Callable, rule: Callable) -> tuple:
    axes = _axes(mapped)
    body = vmap(body, in_axes=axes)
    if recording():
        body, _ = record(body, operands)
    results = custom_call(*operands, body=body, rule=vmap(rule, in_axes=(axes, axes)))
    return results, [True] * len(results)


custom_call = Call(
    "custom_call",
    lambda *operands, body, rule: body(*operands),
    result_type=lambda *operands, body, rule: body.outputs,
    jvp=lambda tangents, operands, body, rule: rule(list(operands), list(tangents)),
    batch=_call_batch,
)
custom_call.inline = True


def _refuse_forward_mode(*_: Any, name: str, **params: Any) -> NoReturn:
    raise RuleError(
        f"`{name}` has a custom_vjp rule, which only pulls cotangents back, so forward mode "
        "(jvp, jacfwd) cannot pass through it.\n"
        "Use grad, vjp or jacrev, or give it a custom_jvp rule, which serves both modes."
    )


def _pullback_transpose(
    cotangents: list, *operands: Any, backward: Callable, saved: int, name: str, types: tuple
) -> list:
    return [None] * saved + backward(list(operands[:saved]), list(map(or_zeros, cotangents, types)))


def _pullback_batch(
    operands: list, mapped: list[bool], backward: Callable, saved: int, name: str, types: tuple
) -> tuple:
    # A shared input's tangent is repeated, which transposes to summing over the examples.
    size = batch_size(operands, mapped)
    results = custom_pullback(
        *operands[:saved],
        *all_batched(operands, mapped)[saved:],
        backward=vmap(backward, in_axes=(_axes(mapped[:saved]), 0), axis_size=size),
        saved=saved,
        name=name,
        types=tuple(Var((size, *x.shape), x.dtype) for x in types),
    )
    return results, [True] * len(results)


# Its operands are `saved` residuals, then the tangents.
custom_pullback = Call(
    "custom_pullback",
    _refuse_forward_mode,
    result_type=lambda *operands, types, **params: types,
    jvp=_refuse_forward_mode,
    transpose=_pullback_transpose,
    batch=_pullback_batch,
)


class Invocation:
    """One call of a custom function, as a flat body and a flat rule.

    Their operands are the tracers that the function closes over, then its arguments' leaves.
    """

    def __init__(self, custom: "Custom", args: tuple) -> None:
        self.name = name_of(custom.fun)
        self.differentiate = custom.differentiate
        self.rules = custom.rules
        dynamic = [i for i in range(len(args)) if i not in custom.nondiff_argnums]
        self.fixed = [args[i] for i in sorted(custom.nondiff_argnums)]
        self.with_fixed = functools.partial(_of_dynamic, args=_without(args, dynamic), at=dynamic)
        self.fun = self.with_fixed(custom.fun)
        self.structure = tree.structure(tuple(args[i] for i in dynamic))
        self.captured = closed_over(custom.fun, *custom.rules, *self.fixed) if running.depth else []
        self.out_types: tuple | None = None

    def run(self, arrays: list[Array]) -> Any:
        body: Callable = self.body
        if recording():
            program, used = record(self.flat_fun, arrays, running.floor.transform, self.fun)
            unused = [x for x in self.captured if not any(x is y for y in used)]
            self.captured = unused + used
            program.inputs[:0] = map(Var.like, unused)
            body = program
        results = custom_call(*self.captured, *arrays, body=body, rule=self.rule)
        return self.out_structure.unflatten(results)

    def flat_fun(self, *arrays: Array) -> list[Array]:
        return self.flat_results(self.fun(*self.structure.unflatten(arrays)))

    def flat_results(self, result: Any) -> list[Array]:
        """Flatten what the function or its rule returned. The two must agree."""
        results, structure = flatten(result)
        types = (structure, [dtypes.describe(x) for x in results])
        if self.out_types not in (None, types):
            raise RuleError(
                f"`{self.name}` and its rule must return the same kind of value, but one gives "
                f"{self.out_structure.unflatten(self.out_types[1])} and the other "
                f"{structure.unflatten(types[1])}."
            )
        self.out_structure, self.out_types = structure, types
        return results

    def body(self, *operands: Array) -> list[Array]:
        count = len(self.captured)
        return call_replacing(self.flat_fun, operands[count:], self.captured, operands[:count])

    def rule(self, operands: list[Array], tangents: Tangents) -> tuple[list, list]:
        count = len(self.captured)
        if any(tangent is not None for tangent in tangents[:count]):
            only_captured = [*tangents[:count], *[None] * (len(operands) - count)]
            if any(t is not None for t in push_forward(self.body, operands, only_captured)[1]):
                raise RuleError(
                    f"`{self.name}` closes over a value that is being differentiated, and its rule "
                    "says nothing about that value.\nPass it as an argument, and extend the rule."
                )
        return self.differentiate(self, operands[:count], operands[count:], tangents[count:])


def _without(args: tuple, positions: list[int]) -> tuple:
    return tuple(None if i in positions else value for i, value in enumerate(args))


def _of_dynamic(fun: Callable, args: tuple, at: list[int]) -> Callable:
    return of_chosen(fun, at, args, {})[0]


def _pair(result: Any, name: str, parts: str) -> Any:
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise RuleError(f"The rule for `{name}` must return a pair: {parts}.")
    return result


class Custom:
    """What `custom_jvp` and `custom_vjp` share."""

    definer: str
    differentiate: Callable

    def __init__(self, fun: Callable, nondiff_argnums: Sequence[int] = ()) -> None:
        functools.update_wrapper(self, fun, updated=())
        self.fun = fun
        self.nondiff_argnums = tuple(nondiff_argnums)
        self.rules: tuple[Callable, ...] = ()

    @entry_point
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if not self.rules:
            name = name_of(self.fun)
            raise MissingError(f"`{name}` has no rule yet. Give it one with {name}.{self.definer}.")
        if kwargs or getattr(self.fun, "__defaults__", None):
            bound = inspect.signature(self.fun).bind(*args, **kwargs)
            bound.apply_defaults()
            if bound.kwargs:
                raise RuleError(f"`{name_of(self.fun)}` cannot have keyword-only arguments.")
            args = bound.args
        arrays, _ = flatten([x for i, x in enumerate(args) if i not in self.nondiff_argnums])
        return Invocation(self, args).run(arrays)

    def __get__(self, instance: Any, owner: type | None = None) -> Callable:
        return self if instance is None else types.MethodType(self, instance)


class custom_jvp(Custom):
    """Give a function your own forward rule. Reverse mode follows from it.

    >>> square = custom_jvp(lambda x: x * x)
    >>> @square.defjvp
    ... def square_jvp(primals, tangents):
    ...     (x,), (dx,) = primals, tangents
    ...     return square(x), 2 * x * dx
    >>> print(grad(square)(3.0))
    6.0
    """

    definer = "defjvp"

    def defjvp(self, jvp: Callable) -> Callable:
        """Set the rule: `jvp(*nondiff_args, primals, tangents)` gives (result, its tangent)."""
        self.rules = (jvp,)
        return jvp

    def defjvps(self, *jvps: Callable | None) -> None:
        """Set one rule for each argument: `jvp(tangent, result, *primals)`, or None for zero."""
        if self.nondiff_argnums:
            raise RuleError("defjvps cannot be used with nondiff_argnums. Use defjvp.")

        def jvp(primals: tuple, tangents: tuple) -> tuple:
            result = self(*primals)
            pairs = zip(jvps, tangents, strict=False)
            terms = [rule(tangent, result, *primals) for rule, tangent in pairs if rule]
            if not terms:
                return result, tree.map(lambda x: tangent_for_user(None, x), result)
            return result, tree.map(lambda first, *rest: sum(rest, first), *terms)

        self.defjvp(jvp)

    @staticmethod
    def differentiate(call: Invocation, outer: list, primals: list, tangents: Tangents) -> tuple:
        count = len(primals)

        def flat_rule(*arrays: Array) -> list[Array]:
            given = [t if is_float(t) else tangent_for_user(None, t) for t in arrays[count:]]
            inputs = call.structure.unflatten(arrays[:count]), call.structure.unflatten(given)
            pair = call.rules[0](*call.fixed, *inputs)
            result, tangent = _pair(pair, call.name, "(result, its tangent)")
            results = call.flat_results(result)
            what = f"tangent from the rule for `{call.name}`"
            pushed = tangents_from_user(
                tangent, results, call.out_structure, what, "the result", RuleError
            )
            return results + list(map(or_zeros, pushed, results))

        # Record the rule's linear part first, so that a faulty rule is refused in either mode.
        recorder = LinearRecorder("the linearity check", call.fun)
        both = recorder.run(
            lambda *seeds: call_replacing(flat_rule, [*primals, *seeds], call.captured, outer),
            primals,
        )
        half = len(both.outputs) // 2
        results, pushed = both.outputs[:half], both.outputs[half:]
        if any(type(x) is Var for x in results):
            raise not_linear(call.name, "makes the result itself depend on a tangent")
        for i, x in enumerate(pushed):
            if type(x) is not Var:
                recorder.require_zero(x)
                pushed[i] = None
        return results, Program(both.inputs, both.equations, pushed)(
            *map(or_zeros, tangents, primals)
        )


class custom_vjp(Custom):
    """Give a function your own reverse rule. Forward mode is then refused.

    >>> clip_gradient = custom_vjp(lambda x: x)
    >>> clip_gradient.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))
    >>> print(grad(lambda x: 5 * clip_gradient(x))(3.0))
    1.0
    """

    definer = "defvjp"

    def defvjp(self, fwd: Callable, bwd: Callable) -> None:
        """Set the rule.

        `fwd(*args)` gives (result, residuals). `bwd(*nondiff_args, residuals, cotangent)` gives a
        tuple with one cotangent for each argument.
        """
        self.rules = (fwd, bwd)

    @staticmethod
    def differentiate(call: Invocation, outer: list, primals: list, tangents: Tangents) -> tuple:
        fwd, bwd = call.rules
        in_types = [Var.like(x) for x in primals]
        wanted = [i for i, tangent in enumerate(tangents) if tangent is not None]
        saved_structure: Any = None

        def flat_fwd(*arrays: Array) -> list[Array]:
            nonlocal saved_structure
            pair = call.with_fixed(fwd)(*call.structure.unflatten(arrays))
            result, residuals = _pair(pair, call.name, "(result, residuals)")
            saved, saved_structure = flatten(residuals)
            return call.flat_results(result) + saved

        def flat_bwd(*arrays: Array) -> list[Array]:
            residuals = saved_structure.unflatten(arrays[: saved_structure.num_leaves])
            cotangent = call.out_structure.unflatten(arrays[saved_structure.num_leaves :])
            pulled = _cotangent_leaves(bwd(*call.fixed, residuals, cotangent), call, in_types)
            return [or_zeros(pulled[i], in_types[i]) for i in wanted]

        def backward(saved: list[Array], cotangents: list[Array]) -> list[Array]:
            count = len(call.captured)
            return call_replacing(
                flat_bwd, saved[count:] + cotangents, call.captured, saved[:count]
            )

        both = call_replacing(flat_fwd, primals, call.captured, outer)
        count = call.out_structure.num_leaves
        results, saved = both[:count], outer + both[count:]
        if not wanted:
            return results, [None] * count
        pushed = custom_pullback(
            *saved,
            *[tangents[i] for i in wanted],
            backward=backward,
            saved=len(saved),
            name=call.name,
            types=tuple(map(Var.like, results)),
        )
        return results, [tangent if is_float(tangent) else None for tangent in pushed]


def _cotangent_leaves(pulled: Any, call: Invocation, in_types: list[Var]) -> list[Array | None]:
    """Check what a backward rule returned. None stands for a whole subtree of zeros."""
    arguments = call.structure.unflatten(in_types)
    if not isinstance(pulled, tuple | list) or len(pulled) != len(arguments):
        raise RuleError(
            f"The backward rule for `{call.name}` must return a tuple of {len(arguments)}: one "
            "cotangent for each argument.\nFor one argument, mind the comma: return (cotangent,)."
        )
    spread = tree.broadcast(tuple(pulled), arguments, is_leaf=lambda x: x is None)
    what = f"cotangent from the backward rule for `{call.name}`"
    return [
        None if leaf is None else checked_tangent(leaf, x, what, "its argument", RuleError)
        for leaf, x in zip(call.structure.flatten_up_to(spread), in_types, strict=True)
    ]
