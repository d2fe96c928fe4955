"""Arrays as Python objects, their corner cases, and random indices against NumPy."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import jax4py as jax
import jax4py.numpy as jnp
from tests.engine.helpers import assert_same, like_jax, real_jax

pytestmark = pytest.mark.filterwarnings("error")

PRINTED = """
jnp.array(2.0); jnp.array([1, 2]); jnp.array(True); jnp.zeros((0, 2)); jnp.eye(2) / 3
jnp.arange(14.0); jnp.arange(12.0); jnp.arange(2000); jnp.cos(0); jnp.arange(3) * 0.5
jnp.float32(0.1); jnp.array(1e-5); jnp.array(1e20); jnp.array(1e7); jnp.array(1.0) / 3
jnp.sum(2.0); jnp.mean(2); jnp.max(2.0); jnp.array([1.0, 2.0]).sum(); jnp.full(2, 1.0)[0]
jnp.ones(()) > 0; jnp.where(True, 1.0, 0); jnp.array([jnp.array(1.0)]); jnp.arange(3) / 2
jnp.stack([1.0, 2.0]); jnp.dot(2.0, 3.0); jnp.zeros_like(1.0); jnp.linspace(0, 1, 3)
jnp.array(2.0) ** 3; jnp.array(2) ** 0.5; jnp.array(1.5).astype(float); jax.nn.relu(1.0)
jax.grad(lambda x: x**2)(3.0); jax.grad(jnp.tanh)(0.0); jax.grad(lambda x: 2 * x)(jnp.float32(1))
jax.value_and_grad(lambda x: jnp.sum(x * jnp.ones(2)))(1.0)
jax.jvp(lambda x: x * x, (2.0,), (1.0,))
jax.jit(lambda x: x + 1)(1); jax.vmap(lambda x: 1.0)(jnp.ones(2)); jax.grad(jax.nn.relu)(1.0)
jax.random.key(42); jax.random.split(jax.random.key(0)); jax.random.PRNGKey(-1)
jax.tree.structure([1, {"k": (2, None), "j": (3,)}, ()])
"""


@pytest.mark.parametrize("source", PRINTED.strip().replace("\n", "; ").split("; "))
def test_arrays_print_as_in_jax(source):
    ours, theirs = [eval(source, {"jax": each, "jnp": each.numpy}) for each in (jax, real_jax())]
    assert (repr(ours), str(ours), f"{ours}") == (repr(theirs), str(theirs), f"{theirs}")


def test_pythons_protocols():
    x = jnp.array([[1.5, 2.0], [3.0, 4.0]])
    assert f"{x[0, 0]:.2f} {x.size} {len(x)} {x.nbytes} {jnp.array(3):03d}" == "1.50 4 2 16 003"
    assert [row.tolist() for row in reversed(x)] == [[3, 4], [1.5, 2]]
    assert (int(x[0, 0]), float(x[0, 0]), round(x[0, 0]), "abc"[jnp.array(1)]) == (1, 1.5, 2, "b")
    assert 2.0 in x[0]
    assert (x == None) is False  # noqa: E711
    for duplicate in (pickle.loads(pickle.dumps(x)), copy.copy(x), copy.deepcopy(x)):
        assert repr(duplicate) == repr(x)
    assert isinstance(np.ones(2) @ x, jax.Array)
    assert isinstance(np.float64(2) * x, jnp.ndarray)
    assert (np.sum(x), np.mean(x, axis=0)[1], np.sin(x).dtype) == (10.5, 3, np.float32)
    assert np.array([x[0, 0], x[1, 1]]).tolist() == [1.5, 4]
    alias = x
    alias += 1
    assert x[0, 0] == 1.5


def test_dtypes_shapes_and_untraceable_functions():
    assert jnp.ones(1).dtype == jnp.float32 == np.float32
    assert np.zeros(1, jnp.int32).dtype == jnp.result_type(1, True) == np.int32
    assert jnp.result_type(jnp.int32, "float16") == np.float16
    assert jnp.issubdtype(jnp.float32, jnp.floating)
    assert (jnp.finfo(jnp.float32).eps, jnp.iinfo(jnp.int32).max) == (2**-23, 2**31 - 1)
    assert (jnp.shape(1.0), jnp.ndim(jnp.ones(2)), jnp.size(np.ones((2, 3)))) == ((), 1, 6)
    assert jnp.broadcast_shapes((2, 1), (3,)) == (2, 3)
    values, counts = jnp.unique(jnp.array([3, 1, 3]), return_counts=True)
    assert (values.tolist(), counts.tolist(), counts.dtype) == ([1, 3], [1, 2], np.int32)


@like_jax
def test_infinities_and_nans_come_without_warnings(jax, jnp):
    def f(x):
        singular = jnp.isfinite(jnp.linalg.inv(jnp.stack([jnp.zeros((2, 2)), jnp.eye(2)])))
        values = jnp.log(x), jnp.exp(x), x / x, x % 0, jnp.sqrt(x), x * 1e38, jnp.sort(x / x)
        reduced = jnp.mean(x[:0]), jnp.var(x[:1], ddof=1), jnp.max(x / x), jnp.median(x / x)
        return (
            values,
            reduced,
            singular.all((1, 2)),
            jnp.nan_to_num(1 / x),
            (1e9 / x * (x - 1)).astype(int),
            (x / x).astype("uint8"),
        )

    x = jnp.array([0.0, -1.0, 200.0])
    return f(x), jax.jit(f)(x), jax.vmap(jax.grad(jnp.sqrt))(x)


@like_jax
def test_derivatives_at_corners_and_ties(jax, jnp):
    functions = [
        *[jnp.abs, jax.nn.relu, jax.nn.relu6, jax.nn.leaky_relu, jax.nn.elu, jax.nn.hard_tanh],
        *[jnp.sinc, jnp.sign, jnp.round],
        lambda x: jnp.maximum(x, 0),
        lambda x: jnp.minimum(x, x),
        lambda x: jnp.clip(x, 0, 1),
        lambda x: 0.0**x * (x > 0),
        lambda x: jnp.prod(jnp.array([x, x, 2.0])),
        lambda x: jnp.cumprod(jnp.array([2.0, x, x - 1])).sum(),
        lambda x: jnp.where(x > 0, jnp.log(x), 0),
    ]
    derivatives = [jax.vmap(jax.grad(f)) for f in functions]
    return jax.jit(lambda x: [d(x) for d in derivatives])(jnp.array([0.0, 1.0, 6.0]))


@pytest.mark.parametrize("name", sorted(set(jax.nn.__all__) - {"one_hot", "standardize"}))
def test_nn_functions_have_finite_values_and_derivatives_at_extremes(name):
    def total(x):
        return getattr(jax.nn, name)(x).mean()

    x = jnp.array([-1e30, -1e4, -100.0, 0.0, 100.0, 1e4, 1e30])
    for result in (total(x), jax.grad(total)(x), jax.hessian(total)(x)):
        assert jnp.isfinite(result).all()


def test_long_sums_do_not_drift():
    x = jnp.full((1_000_000, 2), 0.1)
    for total in (
        x.sum(0)[0],
        x.T.sum(1)[0],
        x[:, 0].sum(),
        x.cumsum(0)[-1, 0],
        x.mean(0)[0] * 1e6,
    ):
        assert total.item() == pytest.approx(1e5, rel=1e-5)


@like_jax
def test_empty_arrays(jax, jnp):
    def f(x):
        reduced = [g(x, 0) for g in (jnp.sum, jnp.prod, jnp.cumsum, jnp.cumprod, jnp.sort)]
        others = [x.T @ x, x @ jnp.ones(2), jnp.concatenate([x, x]), x[jnp.zeros(0, int)]]
        return reduced, others, x.at[:].set(1), jnp.pad(x, 1), jnp.max(x, 1), jax.nn.softmax(x)

    x = jnp.zeros((0, 2))
    results = jax.jit(lambda x: (f(x), jax.vmap(jnp.sum)(x), jax.jacrev(f)(x), jax.jacfwd(f)(x)))(x)
    return results, jnp.all(x > 0), jnp.any(x > 0), jnp.array([])


@like_jax
def test_integers_and_booleans_under_differentiation(jax, jnp):
    def f(x, n):
        return x * n * (x > 0) + x.astype(int) * x + int(x) * x, {"x": x * n}

    gradient, extras = jax.grad(f, (0, 1), has_aux=True, allow_int=True)(jnp.array(2.5), 3)
    assert gradient[1].dtype == jax.dtypes.float0
    assert jax.jvp(lambda x: x > 0, (1.0,), (1.0,))[1].dtype == jax.dtypes.float0
    mixed = jax.grad(lambda x: jnp.sum(x * jnp.ones(2)))(jnp.ones(2, "float16"))
    masked = jax.grad(lambda x: x[x > 0].sum() + np.ones(2) @ x)(jnp.array([-1.0, 2.0]))
    return gradient[0], extras, mixed, masked


def random_index(generator, shape):
    def part(size):
        bound = [None, *range(-size - 1, size + 2)]
        return [
            int(generator.integers(-size, size)),
            slice(*generator.choice(bound, 2), generator.choice([None, 2, -1, -2])),
            slice(None),
            generator.integers(-size, size, [(), (2,), (3, 1)][generator.integers(3)]),
            np.arange(size) == generator.integers(size),
            generator.integers(size, size=2).tolist(),
        ][generator.integers(6)]

    count = generator.integers(len(shape) + 1)
    cut = generator.integers(count + 1)
    parts = [*map(part, shape[:cut]), ..., *map(part, shape[len(shape) - count + cut :])]
    if generator.random() < 0.5:
        parts = [*map(part, shape[:count])]
    for extra in [None, True][: generator.integers(3)]:
        parts.insert(generator.integers(len(parts) + 1), extra)
    return tuple(parts)


@pytest.mark.parametrize("seed", range(4))
def test_random_indices_read_and_write_as_in_numpy(seed):
    generator = np.random.default_rng(seed)
    x = generator.normal(size=(2, 3, 4, 2)).astype(np.float32)
    for _ in range(150):
        index = random_index(generator, x.shape)
        assert_same(jax.jit(lambda x, index=index: x[index])(x), x[index], what=str(index))
        updates = generator.normal(size=x[index].shape).astype(np.float32)
        added = np.zeros_like(x)
        np.add.at(added, index, updates)
        assert_same(jnp.array(x).at[index].add(updates), x + added, what=str(index))
        assert_same(jax.vjp(lambda x, index=index: x[index], x)[1](updates), added)


def test_the_engine_imports_only_numpy_and_the_standard_library():
    script = """if True:
        import sys
        before = set(sys.modules)
        import jax4py
        print(*{name.split(".")[0] for name in set(sys.modules) - before})"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert set(loaded) - sys.stdlib_module_names == {"jax4py", "numpy"}


@like_jax
def test_searching_with_nan_and_past_the_end(jax, jnp):
    ordered, wanted = jnp.array([0, 1, np.nan]), jnp.array([np.nan, 2, 0.5, 1])
    found = [jnp.searchsorted(ordered, wanted, side) for side in ("left", "right")]
    return found, jnp.unravel_index(jnp.array([7, -1, 99, -99]), (3, 3))


def test_unique_passes_derivatives_on():
    gradient = jax.grad(lambda x: jnp.unique(x) @ jnp.arange(3))(jnp.array([3.0, 1.0, 2.0]))
    assert gradient.tolist() == [2, 0, 1]
    rows = np.array([[1, 0], [0, 1], [1, 0]])
    ours, numpys = [module.unique(rows, True, True, True, axis=0) for module in (jnp, np)]
    assert [x.tolist() for x in ours] == [x.tolist() for x in numpys]


@like_jax
def test_lists_of_updates_unsigned_indices_and_a_products_start(jax, jnp):
    x = jnp.array([3.0, 1.0, 2.0])
    filled = x.at[jnp.array([1, 200], jnp.uint8)].get(mode="fill", fill_value=7)
    return x.at[1:].set([5, 6]), filled, jnp.prod(x, initial=2)


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit])
def test_sums_in_half_precision_do_not_drift(wrap):
    x = jnp.full((1000, 2), 0.1, jnp.float16)
    sums = wrap(lambda x: (x.sum(0)[0], x.cumsum(0)[-1, 0]))(x)
    assert [float(total) for total in sums] == pytest.approx([100, 100], rel=1e-3)
