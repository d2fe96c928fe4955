"""Activation functions and their relatives, with values and derivatives that hold at extremes."""

import math
from typing import Any

import jax4py.numpy as jnp
from jax4py import lax
from jax4py.core import Array, ArrayLike, as_array
from jax4py.errors import publish
from jax4py.numpy.axes import AxisLike
from jax4py.numpy.maths import floating
from jax4py.primitives import functions

tanh = jnp.tanh


def relu(x: ArrayLike) -> Array:
    """`max(x, 0)`, with slope 0 at the corner."""
    x = as_array(x)
    return functions.relu(x + 0 if x.dtype.kind == "b" else x)


def relu6(x: ArrayLike) -> Array:
    return jnp.where(jnp.less(x, 6) | jnp.isnan(x), relu(floating(x)), 6)


def leaky_relu(x: ArrayLike, negative_slope: ArrayLike = 0.01) -> Array:
    x = as_array(x)
    return jnp.where(x >= 0, x, negative_slope * x)


def sigmoid(x: ArrayLike) -> Array:
    return functions.sigmoid(floating(x))


def softplus(x: ArrayLike) -> Array:
    return jnp.logaddexp(x, 0)


def log_sigmoid(x: ArrayLike) -> Array:
    return -softplus(-floating(x))


def hard_tanh(x: ArrayLike) -> Array:
    x = as_array(x)
    return jnp.where(x > 1, 1, jnp.where(x < -1, -1, x))


def silu(x: ArrayLike) -> Array:
    return x * sigmoid(x)


swish = silu


def elu(x: ArrayLike, alpha: ArrayLike = 1.0) -> Array:
    x = floating(x)
    # The inner `where` keeps an overflow in the unused branch out of the gradient.
    return jnp.where(x > 0, x, alpha * jnp.expm1(jnp.where(x > 0, 0, x)))


def selu(x: ArrayLike) -> Array:
    return 1.0507009873554805 * elu(x, 1.6732632423543772)


def gelu(x: ArrayLike, approximate: bool = True) -> Array:
    x = floating(x)
    z = jnp.clip(x, -20, 20)  # beyond this the gate is exactly 0 or 1, and z**3 could overflow
    if approximate:
        return x * sigmoid(math.sqrt(8 / math.pi) * (z + 0.044715 * z**3))
    return x * ((1 + lax.erf(z / math.sqrt(2))) / 2)


def _shifted(x: ArrayLike, axis: AxisLike, where: Any) -> tuple[Array, Array]:
    """`x` less its largest entry, so that `exp` cannot overflow; and that entry."""
    x = floating(x) if where is None else jnp.where(where, floating(x), -math.inf)
    peak = jnp.max(lax.stop_gradient(x), axis, keepdims=True, initial=-math.inf)
    peak = jnp.where(jnp.isfinite(peak), peak, 0)
    return x - peak, peak


def logsumexp(
    a: ArrayLike, axis: AxisLike = None, b: Any = None, keepdims: bool = False, *, where: Any = None
) -> Array:
    """`log(sum(b * exp(a)))`."""
    if b is not None:
        a = jnp.where(jnp.equal(b, 0), -math.inf, a)
    shifted, peak = _shifted(a, axis, where)
    terms = jnp.exp(shifted) if b is None else b * jnp.exp(shifted)
    total = jnp.log(jnp.sum(terms, axis, keepdims=keepdims))
    return total + peak.reshape(total.shape)


def softmax(x: ArrayLike, axis: AxisLike = -1, where: Any = None) -> Array:
    weights = jnp.exp(_shifted(x, axis, where)[0])
    result = weights / jnp.sum(weights, axis, keepdims=True)
    return result if where is None else jnp.where(where, result, 0)


def log_softmax(x: ArrayLike, axis: AxisLike = -1, where: Any = None) -> Array:
    shifted, _ = _shifted(x, axis, where)
    result = shifted - jnp.log(jnp.sum(jnp.exp(shifted), axis, keepdims=True))
    return result if where is None else jnp.where(where, result, -math.inf)


def standardize(x: ArrayLike, axis: AxisLike = -1, *, epsilon: ArrayLike = 1e-5) -> Array:
    centred = x - jnp.mean(x, axis, keepdims=True)
    return centred / jnp.sqrt(jnp.var(x, axis, keepdims=True) + epsilon)


def one_hot(x: Any, num_classes: int, *, dtype: Any = None, axis: int = -1) -> Array:
    hits = jnp.asarray(x)[..., None] == jnp.arange(num_classes)
    return jnp.moveaxis(hits, -1, axis).astype(dtype)


publish(globals(), also="tanh")
