"""cond, scan and while_loop under the transforms, and printing from inside them."""

import numpy as np
import pytest

import jax4py as jax
import jax4py.numpy as jnp
from jax4py import lax
from tests.engine.helpers import assert_same, like_jax

X = np.array([0.5, -1.5, 2.0], np.float32)


@like_jax
def test_while_loop_in_forward_mode_and_with_a_batched_test(jax, jnp):
    def root(a, start):
        def step(state):
            x, steps = state
            return (x + a / x) / 2, steps + 1

        return jax.lax.while_loop(lambda s: jnp.abs(s[0] ** 2 - a) > 1e-3, step, (start, 0))

    a = jnp.array([1.0, 2.0, 90.0])
    second = jax.jacfwd(jax.jacfwd(lambda a: root(a, 1.0)[0]))
    nested = jax.vmap(jax.vmap(root, (0, None)), (None, 0))
    return root(2.0, 1), nested(a, a), jax.jit(jax.vmap(second))(a)


@like_jax
def test_a_loop_whose_test_is_shared_keeps_its_counter_unbatched(jax, jnp):
    def f(x, n):
        return jax.lax.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, s[1] * x), (0, 1.0))

    def looped(x, n):
        return jax.lax.fori_loop(0, n, lambda i, c: c * x + i, 0)

    unbatched = jax.vmap(f, (0, None), (None, 0))(X, 3)
    return unbatched, jax.vmap(looped)(X, jnp.arange(3)), jax.lax.fori_loop(4, 2, lambda i, c: i, 9)


@like_jax
def test_grad_passes_a_while_loop_that_it_need_not_differentiate(jax, jnp):
    def f(x):
        grown = jax.lax.while_loop(lambda c: c < 10, lambda c: c * x, x)
        return x * jax.lax.stop_gradient(grown)

    return jax.grad(f)(2.0), jax.grad(jax.jit(f))(2.0)


@like_jax
def test_the_branch_not_taken_leaves_no_nan(jax, jnp):
    def closed(x):
        return jax.lax.cond(x > 0, lambda: jnp.sqrt(x), lambda: x * 2)

    x = jnp.array([0.0, -1.0, 4.0])
    each = jax.vmap(jax.grad(closed))(x)
    return jax.grad(closed)(0.0), each, jax.grad(lambda x: jax.vmap(closed)(x).sum())(x)


@pytest.mark.parametrize(
    "both",
    [
        lambda a, b: jax.checkpoint(lambda a, b: (a * 2, b * 2))(a, b),
        lambda a, b: lax.cond(a < 1, lambda: (a * 2, b * 2), lambda: (a, b)),
        lambda a, b: lax.scan(lambda c, _: ((c[0] * 2, jnp.sqrt(c[1]) + b), b), (a, b), length=1)[
            0
        ],
        lambda a, b: lax.fori_loop(0, 1, lambda i, c: (c[0] * 2, jnp.sqrt(c[0])), (a, b)),
    ],
)
def test_an_unused_result_with_an_infinite_slope_leaves_no_nan(both):
    gradient = jax.grad(lambda x: both(x, jnp.sqrt(x))[0])
    assert gradient(0.0) == jax.jit(gradient)(0.0) == 2


@like_jax
def test_an_index_guarded_by_a_branch_or_a_loops_test_is_never_out_of_range(jax, jnp):
    table = jnp.array([1.0, 2.0, 4.0])

    def guarded(i):
        return jax.lax.cond(i < 3, lambda: table[i], lambda: -1.0)

    def total(i):
        return jax.lax.while_loop(
            lambda s: s[0] < 3, lambda s: (s[0] + 1, s[1] + table[s[0]]), (i, 0.0)
        )

    places = jnp.array([0, 2, 7])
    batched = jax.vmap(guarded)(places), jax.vmap(guarded)(places + 5), jax.vmap(total)(places)
    return guarded(jnp.array(7)), jax.jit(lambda: guarded(places[2]))(), batched


@like_jax
def test_scan_over_trees_keys_and_nothing(jax, jnp):
    def step(carry, row):
        key, subkey = jax.random.split(carry["key"])
        x = carry["x"] * row["a"] + jax.random.normal(subkey) + jax.random.uniform(row["key"])
        return {"key": key, "x": x}, (x, None, x > 0)

    def run(x, a):
        rows = {"a": a, "key": jax.random.split(jax.random.key(1), 3)}
        last, ys = jax.lax.scan(step, {"key": jax.random.key(0), "x": x}, rows, reverse=True)
        return last["x"], ys

    gradient = jax.vmap(jax.grad(run, (0, 1), has_aux=True), (0, None))(X, X)
    return gradient, jax.lax.scan(lambda c, _: (c + 1, c), 0, None, length=3)


@like_jax
def test_tangents_and_batch_axes_spread_through_a_carry(jax, jnp):
    def f(x):
        def step(carry, _):
            a, b, c, unrelated = carry
            return (a, a * 2, b + c, jnp.sqrt(unrelated)), c

        return jax.lax.scan(step, (x, 0.0, 1.0, 0.0), length=4)

    return jax.jacrev(f)(1.0), jax.jacfwd(f)(1.0), jax.vmap(f, out_axes=((0, 0, 0, None), 1))(X)


def test_empty_batches():
    def f(x):
        x = lax.cond(x > 0, jnp.sin, jnp.cos, x)
        return lax.while_loop(lambda c: c < 5, lambda c: c + 1, x)

    assert jax.vmap(f)(jnp.zeros(0)).shape == (0,)


@pytest.mark.parametrize("transform", [lambda f: f, jax.grad])
def test_a_long_loop_has_a_plan_no_longer_than_a_short_one(transform):
    def lines(steps):
        def f(x):
            x = lax.scan(lambda c, u: (jnp.sin(c) + u, c), x, jnp.ones(steps))[0]
            return lax.fori_loop(0, steps, lambda i, c: jnp.cos(c), x)

        return len(jax.jit(transform(f)).plan(1.0).splitlines())

    assert lines(10_000) == lines(10)


def test_debug_print_runs_on_every_call_once_and_only_where_it_is_reached(capsys):
    def f(x):
        def step(c, _):
            jax.debug.print("step {:.0f}", c)
            return c * x, None

        lax.cond(x > 0, lambda: jax.debug.print("{word}", word="positive"), lambda: None)
        return lax.scan(step, x, length=2)[0]

    jitted = jax.jit(jax.grad(f))
    assert [jitted(2.0), jitted(-3.0)] == [12, 27]
    assert capsys.readouterr().out == "positive\nstep 2\nstep 4\nstep -3\nstep 9\n"
    jax.vmap(lambda x: jax.debug.print("{}", x))(jnp.arange(2))
    assert capsys.readouterr().out == "0\n1\n"


def random_function(generator, depth, staged):
    """A random nest of constructs, as a function of two vectors. Unless `staged`, plain Python."""
    if depth == 0:
        return [
            lambda x, y: jnp.sin(x * y),
            lambda x, y: jnp.tanh(x) + y[::-1],
            lambda x, y: y,
            lambda x, y: jnp.cos(x),
            lambda x, y: jnp.ones(2),
        ][generator.integers(5)]
    f, g = [random_function(generator, depth - 1, staged) for _ in range(2)]
    kind = generator.choice(["cond", "scan", "checkpoint", "jit", "jvp rule", "vjp rule", "vmap"])

    def function(x, y):
        if kind == "cond" and staged:
            return lax.cond(x[0] > y[1], lambda: f(x, y), lambda: g(y, x))
        if kind == "cond":
            return jnp.where(x[0] > y[1], f(x, y), g(y, x))
        if kind == "scan" and staged:
            last, ys = lax.scan(lambda c, u: (f(c * u, y), g(y, c)[0]), x, y)
            return last + ys
        if kind == "scan":
            middle = f(x * y[0], y)
            return f(middle * y[1], y) + jnp.stack([g(y, x)[0], g(y, middle)[0]])
        if kind == "vmap":
            rows = [x, x * y]
            each = jax.vmap(f, (0, None))(jnp.stack(rows), y) if staged else [f(r, y) for r in rows]
            return g(each[0], each[1])
        if not staged:
            return g(f(x, y), y)
        if kind == "jvp rule":
            custom = jax.custom_jvp(f)
            custom.defjvp(lambda xs, ts: jax.jvp(f, xs, ts))
        elif kind == "vjp rule":
            custom = jax.custom_vjp(f)
            custom.defvjp(lambda *xs: jax.vjp(f, *xs), lambda pullback, ct: pullback(ct))
        else:
            custom = getattr(jax, kind)(lambda x, _: f(x, y))
        return g(custom(x, y), y)

    return function


@pytest.mark.parametrize("seed", range(40))
def test_random_nests_agree_with_plain_python(seed):
    xs, y = np.random.default_rng(seed).normal(size=(3, 2)), X[:2]

    def results(staged):
        f = random_function(np.random.default_rng(seed), 3, staged)
        gradient = jax.grad(lambda x, y: f(x, y).sum(), (0, 1))

        def penalty(y):
            return sum((part**2).sum() for part in jax.vmap(gradient, (0, None))(xs, y))

        return f(jnp.array(xs[0]), jnp.array(y)), gradient(xs[1], y), jax.jit(jax.grad(penalty))(y)

    assert_same(results(True), results(False), rtol=2e-3, atol=1e-4)
