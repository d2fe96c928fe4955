"""The steps that run before a notebook's first cell and after its last."""

import random
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

from grader import settings
from grader.marking.finding import find_key
from grader.marking.key import Key
from grader.output import Output
from grader.tutor.trials import last_tried, try_exercise

_keys: dict[str, Key] = {}


def prepare(lesson: str, seed: int) -> None:
    """Load what every notebook needs, so that a broken installation fails here, as ours."""
    settings.seed = seed
    settings.interactive = False
    import_module("jax4py.numpy")
    _keys[lesson] = find_key(lesson, [Path.cwd()])
    # A notebook that draws random numbers still gets the same marks every time.
    random.seed(seed)
    np.random.seed(seed % 2**32)


def try_if_unchecked(lesson: str, id: str) -> None:
    """Try an exercise's function if the notebook defined it and never checked that version."""
    function = getattr(sys.modules["__main__"], id, None)
    tried = last_tried.get((lesson, id))
    if not callable(function) or function is tried:
        return
    # Once an answer is checked, only a new `def` of it counts, not some other use of its name.
    if tried is not None and not (_is_named(tried, id) and _is_named(function, id)):
        return
    Output("", "", record=try_exercise(_keys[lesson], id, function))


def _is_named(function: object, name: str) -> bool:
    return getattr(function, "__name__", None) == name
