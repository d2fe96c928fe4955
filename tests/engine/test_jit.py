"""Plans: when they are made and reused, what they look like, and that their results are safe."""

import dataclasses
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import jax4py as jax
import jax4py.numpy as jnp
from tests.engine.helpers import assert_same, like_jax


def test_a_plan_is_made_for_each_structure_shape_and_dtype_but_not_for_new_values():
    traced = []
    f = jax.jit(lambda tree: traced.append(1) or jax.tree.map(jnp.negative, tree))
    v = jnp.ones(2)
    kinds = [v, jnp.ones(3), v.astype(int), [v], (v,), {"a": v}, {"b": v}, {1: v}, None]
    for count, tree in enumerate(kinds, 1):
        for value in (tree, jax.tree.map(lambda x: x * 2, tree), jax.tree.map(np.asarray, tree)):
            assert repr(f(value)) == repr(jax.tree.map(jnp.negative, value))
        assert f.plan_count == len(traced) == count


def test_other_transforms_reuse_a_plan():
    f = jax.jit(lambda x: x * x)
    assert [f(3.0), jax.grad(f)(3.0), jax.jit(lambda x: f(x) + 1)(3.0)] == [9, 6, 10]
    assert f.plan_count == 1


@like_jax
def test_static_arguments_by_position_name_and_default(jax, jnp):
    def f(x, n=2, *, mode="up"):
        return jnp.tile(x, n) * (1 if mode == "up" else -1)

    by_number, by_name = jax.jit(f, static_argnums=1), jax.jit(f, static_argnames=["n", "mode"])
    x = jnp.arange(2)
    return by_number(x), by_number(x, n=3), by_name(x, 1, mode="down"), by_name(x=x, n=1)


@like_jax
def test_plans_belong_to_the_function_and_freeze_what_it_reads(jax, jnp):
    offset = [1.0]

    def impure(x):
        return x + offset[0]

    first = jax.jit(impure)(1.0)
    offset[0] = 10.0
    return first, jax.jit(impure)(2.0), jax.jit(impure)(jnp.array([2.0]))


@like_jax
def test_methods_and_registered_classes(jax, jnp):
    @jax.tree_util.register_dataclass
    @dataclasses.dataclass
    class Layer:
        weight: float
        power: int = dataclasses.field(metadata={"static": True})

        @jax.jit
        def apply(self, x):
            return self.weight * x**self.power

    class Fixed:
        @partial(jax.jit, static_argnums=0)
        def apply(self, x):
            return 2 * x

    gradient = jax.grad(lambda layer: layer.apply(3.0))(Layer(1.0, 2))
    applied = jax.jit(lambda f, x: f(x))(jax.tree_util.Partial(jnp.add, 1.0), 2.0)
    return (
        Layer(2, 2).apply(3),
        Layer(2, 2.0).apply(3.0),
        gradient.weight,
        Fixed().apply(1),
        applied,
    )


def test_a_static_object_that_has_changed_gets_a_new_plan():
    @dataclasses.dataclass(unsafe_hash=True)
    class Settings:
        factors: tuple

    settings, f = Settings((2,)), jax.jit(lambda s, x: s.factors[0] * x, static_argnums=0)
    assert f(settings, 1) == 2
    settings.factors = (3,)
    assert f(settings, 1) == 3


def test_a_captured_tracer_is_never_kept():
    box = {}
    inner = jax.jit(lambda y: y * box["x"])

    def outer(x):
        box["x"] = x * x
        return inner(2.0)

    assert [jax.grad(outer)(3.0), jax.grad(outer)(5.0), jax.jit(outer)(4.0)] == [12, 20, 32]


def test_results_are_never_overwritten():
    constant = jnp.ones(10_000)

    @jax.jit
    def f(x):
        y = x + constant
        view = y[::-1]
        return x, constant, jnp.sin(y * 2) + 1, jnp.cos(view), jnp.zeros(10_000) + x[0]

    x = jnp.arange(10_000.0)
    first = f(x)
    copies = [np.array(each) for each in first]
    f(first[2])
    assert_same(first, copies, 0, 0)
    assert_same(first, f.__wrapped__(jnp.arange(10_000.0)))
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(first[2])[0] = 1


def test_a_plan_is_simplified_and_is_the_source_that_runs():
    def wave(x):
        jnp.exp(x)
        return jnp.sin(x) * jnp.sin(x) * jnp.sqrt(4.0) + jnp.broadcast_to(x[0], (2,))

    source = jax.jit(wave).plan(jnp.ones(2))
    counts = [source.count(word) for word in ("np.exp", "np.sin", "np.sqrt", "np.full")]
    assert counts == [0, 1, 0, 0]
    namespace = {"np": np}
    exec(source, namespace)
    assert_same(namespace["wave"](np.float32([1, 2])), wave(jnp.array([1.0, 2.0])))


def test_any_names_make_valid_source():
    def scan(np, v1, c1, gather, body1, **others):
        looped = jax.lax.scan(lambda c, x: (c + x, None), v1, np)[0]
        return looped * c1 + np[gather] + body1 + sum(jax.tree.leaves(others))

    odd = {"class": {"a b": 1, "a_b": 1, "é\n": 1, "": 1, "1": 1}}
    assert jax.jit(scan)(jnp.ones(2), 1.0, 2.0, 0, 0.5, **odd) == 12.5
    assert jax.jit(lambda plan, v2: plan * 2 + v2)(1, 2) == 4


def test_a_dropped_function_takes_its_plans_with_it():
    def f(x):
        return x * 2

    jax.jit(f)(1.0)
    reference = weakref.ref(f)
    del f
    gc.collect()
    assert reference() is None


def test_long_programs_need_no_deep_recursion():
    def chain(x):
        for _ in range(2000):
            x = jnp.sin(x) + 0.01
        return x

    expected = jax.jvp(chain, (1.0,), (1.0,))[1]
    assert_same(jax.jit(jax.grad(jax.checkpoint(chain)))(1.0), expected)
    assert len(repr(jax.make_jaxpr(chain)(1.0)).splitlines()) == 4002


def test_threads_do_not_disturb_each_other():
    shared = jax.jit(lambda x: jax.lax.fori_loop(0, 3, lambda i, c: c * x, x))

    def work(n):
        x = jnp.full(n % 5 + 1, float(n))
        fresh = jax.jit(jax.vmap(jax.grad(shared)))
        return fresh(x)[0].item(), shared(x)[0].item(), (x + 1)[0].item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(40))) == [(4 * n**3, n**4, n + 1) for n in range(40)]
