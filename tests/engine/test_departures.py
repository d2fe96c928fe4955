"""Where JAX gives a wrong or silent answer, and jax4py deliberately does not."""

import itertools
import math

import numpy as np
import pytest

import jax4py as jax
import jax4py.numpy as jnp
from tests.engine.helpers import assert_same

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("shape", [(1,), (1, 1)])
def test_grad_accepts_any_output_of_one_entry(shape):
    value, gradient = jax.value_and_grad(lambda x: (x @ x).reshape(shape))(jnp.array([1.0, 2.0]))
    assert value.shape == shape
    assert gradient.tolist() == [2, 4]


@pytest.mark.parametrize(
    "read", [float, np.asarray, math.sin, lambda x: x.item(), lambda x: x.tolist()]
)
def test_reading_a_value_under_grad_is_refused(read):
    with pytest.raises(TypeError, match="no derivative"):
        jax.grad(lambda x: x * read(x))(2.0)
    assert jax.grad(lambda x: x * read(jax.lax.stop_gradient(x)))(2.0) == np.float32(
        read(jnp.array(2.0))
    )


def test_float64_is_honoured_when_asked_for():
    def f(x):
        return jnp.mean(jnp.sin(0.1 * x) ** 2 + jnp.linalg.norm(x) * jnp.ones(1))

    x = jnp.array([0.3], jnp.float64)
    for gradient in (jax.grad(f)(x), jax.jit(jax.grad(f))(x), jax.jacfwd(f)(x)):
        assert gradient.dtype == np.float64
        assert gradient.item() == pytest.approx(0.1 * math.sin(0.06) + 1, rel=1e-14)
    assert jax.jit(jnp.multiply)(x, 0.1).item() == (x * np.array([0.1])).item() == 0.3 * 0.1
    assert jax.jvp(jnp.negative, (x,), (np.array([0.1]),))[1].item() == -0.1
    assert jnp.array([x[0], 0.1])[1].item() == 0.1
    assert jnp.linspace(0, 0.3, 4, dtype="float64")[1].item() == pytest.approx(0.1, rel=1e-14)
    assert jnp.asarray(np.ones(2)).dtype == np.float32


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: jnp.array(2**31),
        lambda: jnp.array([1, 2**70]),
        lambda: jnp.asarray(np.array([-(2**40)])),
        lambda: jnp.array(np.array([2**40]), jnp.int32),
        lambda: jnp.arange(3) + 2**31,
        lambda: jnp.arange(3) * np.int64(2**31),
        lambda: jnp.arange(2**31 - 1, 2**31 + 1),
        lambda: jnp.full(2, 2**31),
        lambda: jnp.arange(3).at[0].set(2**31),
        lambda: jax.jit(lambda n: n)(2**31),
        lambda: jax.random.key(2**40),
        lambda: jnp.int32(2**31),
    ],
)
def test_an_integer_that_does_not_fit_is_refused(attempt):
    with pytest.raises(OverflowError, match="does not fit in int32"):
        attempt()


def test_large_integers_are_fine_as_floats_or_in_64_bits():
    assert (jnp.ones(()) * 2**40).item() == 2**40
    assert jnp.array([1.0, 2**70]).tolist() == [1, 2**70]
    assert (jnp.array(2**40, jnp.int64) + 2**40).item() == 2**41


@pytest.mark.parametrize(
    "wrap", [lambda f: f, jax.jit, jax.grad, jax.jacfwd, lambda f: jax.jit(jax.grad(f))]
)
@pytest.mark.parametrize("index", [3, -4, np.array([0, 3])])
@pytest.mark.parametrize(
    "use",
    [
        lambda x, i: x[i],
        lambda x, i: x.at[i].set(1.0),
        lambda x, i: x.at[i].add(1.0),
        lambda x, i: jnp.take(x, i),
        lambda x, i: jax.vmap(lambda row, k: row[k])(x[None], jnp.array([i])),
    ],
)
def test_an_index_out_of_range_is_refused(wrap, index, use):
    with pytest.raises(IndexError, match="out of range for an axis of size 3"):
        wrap(lambda x, i: (use(x, i) ** 2).sum())(jnp.ones(3), index)


@pytest.mark.parametrize("hold", [float, jnp.array, jnp.float32, np.float32, int])
def test_whole_powers_have_the_polynomials_derivatives_at_zero(hold):
    for k, order in itertools.product([0, 1, 2, 3, 9], [1, 2, 3, 4]):
        derivative = jnp.power
        for _ in range(order):
            derivative = jax.grad(derivative)
        assert derivative(0.0, hold(k)) == (math.factorial(k) if k == order else 0)


def test_the_derivatives_of_det_exist_at_singular_matrices():
    a = jnp.diag(jnp.array([0.0, 1, 2, 3]))
    assert_same(jax.grad(jnp.linalg.det)(a), np.diag(np.float32([6, 0, 0, 0])))
    assert_same(jax.grad(jnp.linalg.det)(jnp.zeros((3, 3))), np.zeros((3, 3), np.float32))
    curvature = jax.hessian(jnp.linalg.det)(jnp.zeros((2, 2))).reshape(4, 4)
    assert_same(curvature, np.fliplr(np.diag(np.float32([1, -1, -1, 1]))))


@pytest.mark.parametrize("x", [0.0, 1e8, -1e8, 1e38, -np.inf])
def test_logaddexp_shares_its_gradient_between_equal_arguments(x):
    assert jax.grad(jnp.logaddexp, (0, 1))(x, x) == (0.5, 0.5)


@pytest.mark.parametrize(
    "options", [{}, {"ord": 2, "axis": 1}, {"ord": "fro"}, {"ord": 3, "axis": 0}, {"ord": 2}]
)
def test_a_squared_norm_has_zero_gradient_at_zero(options):
    gradient = jax.grad(lambda x: jnp.sum(jnp.linalg.norm(x, **options) ** 2))(jnp.zeros((2, 2)))
    assert gradient.tolist() == [[0, 0], [0, 0]]


def test_static_values_that_are_equal_but_of_different_types_get_their_own_plans():
    f = jax.jit(lambda x, static: x * jax.tree.leaves(static)[0], static_argnums=1)
    statics = [(1,), (1.0,), (True,), ((1,),), ((1.0,),), 0.0, -0.0]
    results = [f(jnp.array(True), static) for static in statics]
    assert [x.dtype.kind for x in results] == list("ifbifff")
    assert np.signbit(results[-1])
    assert f.plan_count == len(statics)


def test_numpy_arrays_are_copied_on_the_way_in():
    x, weights = np.array([1.0, 2.0], np.float32), np.array([3.0, 4.0], np.float32)
    _, pullback = jax.vjp(lambda x: x * x * weights, x)
    jitted = jax.jit(lambda x: (x, x * weights))
    same, _ = jitted(x)
    x[:], weights[:] = 0, 0
    assert pullback(jnp.ones(2))[0].tolist() == [6, 16]
    assert same.tolist() == [1, 2]
    assert jitted(jnp.ones(2))[1].tolist() == [3, 4]


@pytest.mark.parametrize(
    "attempt",
    [
        jax.hessian(lambda x: jnp.sum(x**4)),
        jax.jacrev(jnp.sin),
        jax.jacfwd(jnp.sum),
        jax.jit(jax.jacfwd(jnp.sin)),
    ],
)
def test_a_jacobian_too_large_for_memory_is_refused(attempt):
    with pytest.raises(MemoryError, match=r"(?s)4,000.0 GB.*Hessian-vector"):
        attempt(jnp.ones(1_000_000))
    assert jax.jacrev(jnp.sum)(jnp.ones(1_000_000)).shape == (1_000_000,)


@pytest.mark.parametrize(
    "f",
    [
        lambda x, i: (x[i], x)[1],
        jax.grad(lambda x, i: x.at[i].add(1.0).sum()),
        jax.grad(jax.checkpoint(lambda x, i: x.at[i].add(1.0).sum())),
        lambda x, i: jax.lax.scan(lambda c, _: (c, x[i]), x, length=2)[0],
        lambda x, i: jax.lax.fori_loop(0, 2, lambda _, c: (x[i], c)[1], x),
    ],
)
def test_an_index_is_checked_even_where_its_result_is_not_used(f):
    assert jax.jit(f)(jnp.ones(3), 2).tolist() == [1, 1, 1]
    with pytest.raises(IndexError, match="out of range"):
        jax.jit(f)(jnp.ones(3), 3)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda x: jnp.append(x, 0.1)[-1],
        lambda x: jnp.hstack([x, 0.1])[-1],
        lambda x: jnp.vstack([x, np.array([0.1, 0.1])])[-1, 0],
        lambda x: jnp.outer(x, np.array([0.1]))[1, 0],
        lambda x: jnp.vdot(x, np.array([0, 0.1])),
        lambda x: -jnp.diff(x, prepend=0.1)[0],
        lambda x: jnp.linspace(x[0], 0.1, 2)[1],
        lambda x: jnp.log10(jnp.logspace(0, 0.1, 2, dtype=x.dtype))[1],
        lambda x: jnp.quantile(x, 0.1),
        lambda x: jnp.percentile(x, 10),
        lambda x: jax.lax.scan(lambda c, row: (c + 0 * row, None), 0.1, x)[0],
    ],
)
def test_a_plain_number_that_meets_float64_keeps_its_digits(attempt):
    assert attempt(jnp.array([0, 1], jnp.float64)).item() == pytest.approx(0.1, rel=1e-14)


def test_a_large_numpy_integer_is_fine_where_the_result_can_hold_it():
    large = np.array([2**40])
    assert (jnp.zeros(1, jnp.int64) + large).item() == (jnp.zeros(1) + large).item() == 2**40
