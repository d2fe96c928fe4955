"""Static arguments: values that a recorded function sees as they are, and that select its plan."""

import inspect
from collections.abc import Callable, Hashable
from typing import Any

from jax4py import tree
from jax4py.errors import ArgumentError, name_of
from jax4py.transforms.arguments import as_positions


class Fixed(tree.Static):
    """A static argument. It is a container with no leaves, so its value is part of the key."""

    def __init__(self, value: Hashable) -> None:
        super().__init__(value)
        self.types = (self.types, hash(value))  # so an object that has changed no longer matches


tree.CONTAINERS[Fixed] = tree.Container(lambda node: ((), node), lambda node, _: node.value)


def parameters_of(fun: Callable) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(fun).parameters.values())
    except (TypeError, ValueError):  # some built-in functions have no signature
        return []


def static_arguments(fun: Callable, argnums: Any, argnames: Any) -> set[int | str]:
    """The positions and names of the static arguments, since each may be passed either way."""
    static: set[Any] = set() if argnums is None else set(as_positions(argnums))
    static.update([argnames] if isinstance(argnames, str) else argnames or ())
    parameters = parameters_of(fun) if static else []
    positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
    if parameters and not any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters):
        known = [*range(-len(positional), len(positional)), *[p.name for p in parameters]]
        for unknown in static.difference(known):
            raise ArgumentError(f"`{name_of(fun)}` has no argument {unknown!r} to make static.")
    for position, name in enumerate(positional):
        if position in static or name in static:
            static.update([position, name])
    return static


def mark_static(fun: Callable, static: set, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    if not static:
        return args, kwargs

    def mark(value: Any, *keys: int | str) -> Any:
        if static.isdisjoint(keys):
            return value
        try:
            return Fixed(value)
        except TypeError:
            raise ArgumentError(
                f"Static argument {keys[0]!r} of `{name_of(fun)}` must be hashable, since it "
                "selects the plan.\nPass a number, a string or a tuple, not a list or an array."
            ) from None

    marked = tuple(mark(value, i, i - len(args)) for i, value in enumerate(args))
    return marked, {name: mark(value, name) for name, value in kwargs.items()}
