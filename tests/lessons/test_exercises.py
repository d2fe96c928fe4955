"""Every exercise passes its model solution, and names the mistake in each wrong one."""

from functools import cache

import pytest

from grader import settings
from grader.marking.finding import find_key
from tests.lessons.helpers import PATHS, as_shipped, run
from tests.lessons.solutions import MODEL, WRONG

LESSON_OF = {id: name for name in PATHS for id in find_key(name).exercises}
notebook = cache(run)


def attempt(id, source):
    lesson = notebook(LESSON_OF[id])
    lesson.execute(f"{source}\nlesson.exercise({id!r}, {id})")
    return lesson.items[id], lesson.shown[-1]


@pytest.mark.parametrize("id", LESSON_OF)
def test_untouched(id):
    item = as_shipped(LESSON_OF[id]).items[id]
    assert (item.status, item.message) == ("unanswered", "Not attempted.")


@pytest.mark.parametrize("id", LESSON_OF)
def test_the_model_solution_passes_on_any_seed(id, monkeypatch):
    for seed in range(25):
        monkeypatch.setattr(settings, "seed", seed)
        item, _ = attempt(id, MODEL[id])
        assert (item.status, item.mistake) == ("pass", ""), (seed, item)


@pytest.mark.parametrize("id", LESSON_OF)
def test_wrong_solutions_are_told_their_mistake_on_any_seed(id, monkeypatch):
    assert len(WRONG[id]) >= 2
    for seed in range(8):
        monkeypatch.setattr(settings, "seed", seed)
        for source, mistake in WRONG[id]:
            item, shown = attempt(id, source)
            assert (item.status, item.mistake) == ("fail", mistake), (seed, source)
            assert "input:" in shown and mistake in shown
            assert ("expected:" in shown and "actual:" in shown) or "Error:" in shown


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return x - rate * slope", ["NameError", "`return x - rate * slope`"]),
        ("return jax.grad(lambda v: v)(x)", ["one number", "`return jax.grad(lambda v: v)(x)`"]),
        ("return jax.grad(lambda v: jnp.nextafter(v, 0.0).sum())(x)", ["nextafter"]),
        ("x - rate", ["None", "return"]),
        ("return jax.grad(f)", ["not an array"]),
        ("raise SystemExit", ["exit()"]),
        ("raise KeyboardInterrupt", ["interrupted"]),
    ],
)
def test_an_exception_fails_and_shows_the_students_line(body, words):
    item, shown = attempt("descent_step", f"def descent_step(f, x, rate):\n    {body}")
    assert item.status == "fail"
    assert all(word in shown for word in words), shown


def test_a_step_that_is_not_compiled_is_told_so():
    item, _ = attempt("momentum_step", MODEL["momentum_step"].replace("jax.jit", ""))
    assert item.status == "fail" and "@jax.jit" in item.message


@pytest.mark.parametrize(
    ("id", "parameters", "shortcut"),
    [
        ("gradient_from_vjp", "g, x", "jax.grad(g)(x)"),
        ("jacobian_by_columns", "g, x", "(lambda: jax.jacfwd(g)(x))()"),
        ("hessian_times", "g, x, direction", "jax.hessian(g)(x) @ direction"),
    ],
)
def test_the_shortcut_that_an_exercise_rules_out_fails(id, parameters, shortcut):
    item, _ = attempt(id, f"def {id}({parameters}):\n    return {shortcut}")
    assert item.status == "fail" and "do without" in item.message
