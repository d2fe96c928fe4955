"""Run a function on real numbers and note each primitive that it performs.

Unlike `jit`'s recorder this has the values to hand, so a Python `if` works as it does under `grad`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jax4py import tree
from jax4py.core import Array, Trace, Tracer, as_array
from jax4py.errors import ConcretizationTypeError
from jax4py.primitives.shape import with_shape
from jax4py.program import as_list


class Step(Tracer):
    """A value and how it was made. An input has no primitive."""

    __slots__ = ("value", "primitive", "operands", "params", "which")

    def __init__(
        self,
        trace: "Watcher",
        value: Array,
        primitive: Any = None,
        operands: Sequence[Array] = (),
        params: dict | None = None,
        which: int = 0,
    ) -> None:
        self.owner = trace
        self.value = value
        self.shape, self.dtype, self.weak_type = value.shape, value.dtype, value.weak_type
        self.primitive = primitive
        self.operands = operands
        self.params = params or {}
        self.which = which  # among the primitive's results
        trace.steps.append(self)

    @property
    def operation(self) -> str:
        """The primitive's name, or the user's own for a function with a custom rule."""
        invocation = getattr(self.params.get("rule"), "__self__", None)
        return getattr(invocation, "name", self.primitive.name)

    def again(self, *operands: Array) -> Array:
        """The same operation on other operands."""
        results = as_list(self.primitive, self.primitive(*operands, **self.params))
        return with_shape(results[self.which], self.shape)

    def peek(self, how: str, error: type = ConcretizationTypeError) -> np.ndarray:
        return self.value.peek(how, error)


class Watcher(Trace):
    advice = "A plain number has no place in the graph. Keep to jnp operations."

    def __init__(self, f: Callable[..., Any]) -> None:
        super().__init__("pictures.graph", f)
        self.steps: list[Step] = []

    def process(self, primitive: Any, operands: Sequence[Any], params: dict) -> Any:
        results = as_list(primitive, primitive(*map(value_of, operands), **params))
        if _finishes_vector_product(primitive, operands[0], results):
            primitive, operands, params = operands[0].primitive, operands[0].operands, {}
        steps = [Step(self, x, primitive, operands, params, i) for i, x in enumerate(results)]
        return steps if primitive.multiple_results else steps[0]


def _finishes_vector_product(primitive: Any, operand: Array, results: list[Array]) -> bool:
    """`@` makes vectors into matrices and back again. To its user, that is all one operation."""
    if primitive.name != "reshape" or not isinstance(operand, Step) or operand.primitive is None:
        return False
    fewer_axes = results[0].ndim < operand.ndim == 2
    return operand.primitive.name == "matmul" and fewer_axes and 1 in operand.shape


def value_of(x: Array) -> Array:
    return x.value if isinstance(x, Step) else x


def watch(f: Callable[..., Any], args: tuple[Any, ...]) -> tuple[list[Step], Any]:
    """Every step, starting with the inputs, and the result as a tree of steps and constants."""
    with Watcher(f) as watcher:
        result = f(*tree.map(lambda leaf: Step(watcher, as_array(leaf)), args))
    if not tree.leaves(result):
        raise ValueError(f"`{watcher.function}` returned nothing to draw. Is a `return` missing?")
    return watcher.steps, tree.map(as_array, result)
