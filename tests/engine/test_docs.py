"""The engine as a text: its tour, its docstrings, its list of names and its layers."""

import ast
import doctest
import importlib
import re
from pathlib import Path

import pytest

import jax4py

ROOT = Path(__file__).parents[2]
TOUR = (ROOT / "docs/engine-tour.md").read_text(encoding="utf-8")
SOURCES = sorted((ROOT / "jax4py").rglob("*.py"))
LAYERS = [
    "errors",
    "tree tree_util dtypes",
    "core",
    "primitives",
    "program simplify",
    "transforms",
    "numpy",
    "lax nn random optim debug test_util flatten_util scipy __init__",
]


def run_examples(text, name, names):
    test = doctest.DocTestParser().get_doctest(text, names, name, name, 0)
    return doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)


def test_the_tours_examples():
    results = run_examples(TOUR, "the tour", {})
    assert (results.failed, results.attempted > 20) == (0, True)


def test_what_the_tour_points_to_and_quotes_is_there():
    for label, link in re.findall(r"\[([^\]]+)\]\((\.\./[^)]+)\)", TOUR):
        source = (ROOT / "docs" / link).read_text(encoding="utf-8")
        if label.startswith("`"):
            assert re.search(rf"^(def |class )?{label.strip('`')}\b", source, re.M), label
    everything = "".join(path.read_text(encoding="utf-8") for path in SOURCES)
    for quoted in re.findall(r"```python\n(.*?)```", TOUR, re.S):
        assert quoted in everything


def test_the_examples_in_docstrings():
    attempted = 0
    for path in SOURCES:
        module = importlib.import_module(
            ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        )
        names = {**vars(jax4py), **vars(module), "jnp": jax4py.numpy}
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                results = run_examples(ast.get_docstring(node) or "", path.name, dict(names))
                assert not results.failed
                attempted += results.attempted
    assert attempted > 20


def test_the_list_of_names_is_true():
    sections = (ROOT / "docs/jax.md").read_text(encoding="utf-8").split("\n### ")[1:]
    listed = {text.split()[0]: set(re.findall(r"`(\w+)`", text)) for text in sections}
    for name, names in listed.items():
        module = importlib.import_module(name)
        assert names == set(module.__all__), name
        assert all(hasattr(module, each) for each in names)
    libraries = {
        f"jax4py.{name}" for name in jax4py.__all__ if hasattr(getattr(jax4py, name), "__all__")
    }
    assert libraries - set(listed) == {"jax4py.scipy"}


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_a_module_imports_only_from_its_own_layer_and_those_above(path):
    layer = {name: number for number, names in enumerate(LAYERS) for name in names.split()}
    own = layer[path.relative_to(ROOT / "jax4py").parts[0].removesuffix(".py")]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".").split(".")
                assert parts[0] != "grader"
                assert parts[0] != "jax4py" or layer[parts[1]] <= own, parts
