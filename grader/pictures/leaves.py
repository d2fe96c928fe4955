"""The arrays inside a function's arguments or result, named as the student would index them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grader.pictures.labels import argument_names, count, entry_name
from jax4py import tree
from jax4py.core import as_array
from jax4py.tree_util import keystr


def leaf_names(name: str, value: Any) -> list[str]:
    """Such as `params['w']`, in the order of `tree.leaves`."""
    return [name + keystr(path) for path, _ in tree.leaves_with_path(value)]


def is_float(leaf: Any) -> bool:
    """Only floats have derivatives."""
    return as_array(leaf).dtype.kind == "f"


def require_a_float(args: Sequence[Any]) -> None:
    if not any(map(is_float, tree.leaves(args))):
        raise TypeError("Derivatives need an input of floats. Write 3.0 rather than 3.")


class InputNames:
    """What to call each input array and its entries. `chosen` has a name for every entry."""

    def __init__(self, f: Callable[..., Any], args: Sequence[Any], chosen: Sequence[str] | None):
        pairs = zip(argument_names(f, len(args)), args, strict=True)
        self._leaves = [leaf for name, arg in pairs for leaf in leaf_names(name, arg)]
        self._shapes = [np.shape(leaf) for leaf in tree.leaves(args)]
        self._starts = np.cumsum([0, *map(np.size, tree.leaves(args))]).tolist()
        self._chosen = chosen
        if chosen is not None and len(chosen) != self._starts[-1]:
            raise ValueError(
                f"There must be a name for each entry, but names has {count(len(chosen), 'name')} "
                f"and the input has {self._starts[-1]} entries."
            )

    def __call__(self, leaf: int, entry: int | None = None) -> str:
        if entry is None and self._shapes[leaf]:
            return self._leaves[leaf]
        if self._chosen is not None:
            return str(self._chosen[self._starts[leaf] + (entry or 0)])
        return entry_name(self._leaves[leaf], self._shapes[leaf], entry or 0)
