"""Automatic differentiation with JAX's API, on NumPy alone: `import jax4py as jax`.

docs/engine-tour.md walks through the source. Each row imports only from the rows above it:

    errors, tree, dtypes
    core                  Array, Primitive, Trace and Tracer
    primitives/           each operation, with all its rules
    program, simplify     record, replay and tidy
    transforms/           grad, vmap, jit and the rest
    numpy/, lax, nn, random, optim, debug, test_util
"""

# ruff: noqa: F401

import importlib
from typing import Any

from jax4py import dtypes, errors, numpy, tree, tree_util
from jax4py.core import Array
from jax4py.transforms.checkpoint import checkpoint
from jax4py.transforms.custom_jvp import custom_jvp
from jax4py.transforms.custom_vjp import custom_vjp
from jax4py.transforms.forward import jvp
from jax4py.transforms.jacobian import hessian, jacfwd, jacrev
from jax4py.transforms.jit import eval_shape, jit, make_jaxpr
from jax4py.transforms.reverse import grad, linearize, value_and_grad, vjp
from jax4py.transforms.vmap import vmap

__all__ = """Array block_until_ready checkpoint custom_jvp custom_vjp debug dtypes errors eval_shape
    flatten_util grad hessian jacfwd jacobian jacrev jit jvp lax linearize make_jaxpr nn numpy optim
    random remat scipy test_util tree tree_util value_and_grad vjp vmap""".split()  # noqa: SIM905
__version__ = "0.1.0"

jacobian = jacrev
remat = checkpoint


def __getattr__(name: str) -> Any:
    """Import `lax`, `random` and the other libraries on first use, so that start-up is quick."""
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    return errors.missing_names(__name__)(name)


def __dir__() -> list[str]:
    return __all__


def block_until_ready(x: Any) -> Any:
    """JAX computes in the background, so timing it needs this. Here results are always ready."""
    return x
