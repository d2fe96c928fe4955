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
from jax4py.transforms.forward import jvp
from jax4py.transforms.reverse import grad, linearize, value_and_grad, vjp

__all__ = """Array block_until_ready checkpoint custom_jvp custom_vjp debug dtypes errors eval_shape
    flatten_util grad hessian jacfwd jacobian jacrev jit jvp lax linearize make_jaxpr nn numpy optim
    random remat scipy test_util tree tree_util value_and_grad vjp vmap""".split()  # noqa: SIM905
__version__ = "0.1.0"

# The other transforms, by the module of transforms/ that defines them.
_TRANSFORMS = {
    "checkpoint": ["checkpoint", "remat"],
    "custom_jvp": ["custom_jvp"],
    "custom_vjp": ["custom_vjp"],
    "jacobian": ["hessian", "jacfwd", "jacobian", "jacrev"],
    "jit": ["eval_shape", "jit", "make_jaxpr"],
    "vmap": ["vmap"],
}


def __getattr__(name: str) -> Any:
    """Import those transforms and the libraries on first use, so that start-up is quick."""
    for module, names in _TRANSFORMS.items():
        if name in names:
            found = getattr(importlib.import_module(f"{__name__}.transforms.{module}"), name)
            return globals().setdefault(name, found)
    if name in __all__:
        return importlib.import_module(f"{__name__}.{name}")
    return errors.missing_names(__name__)(name)


def __dir__() -> list[str]:
    return __all__


def block_until_ready(x: Any) -> Any:
    """JAX computes in the background, so timing it needs this. Here results are always ready."""
    return x
