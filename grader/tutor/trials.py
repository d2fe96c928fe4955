"""Running a student's function on an exercise's inputs. What comes out is marked elsewhere."""

import inspect
import linecache
import sys
import traceback
from collections.abc import Mapping
from importlib import import_module
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from grader import settings
from grader.marking import values
from grader.marking.formulas import call
from grader.marking.key import Exercise, Key
from grader.marking.records import Record, new_record
from grader.output import Output

#: The function last tried for each (lesson, exercise), so that a grading run can skip it.
last_tried: dict[tuple[str, str], Any] = {}


def try_exercise(key: Key, id: str, function: Any) -> Record:
    exercise = key.exercises[id]
    last_tried[key.name, id] = function
    record = new_record(key.name, "exercise", id, seed=settings.seed)
    if not settings.interactive:
        # If the kernel dies in the student's code, this is the record that counts.
        Output("", "", record=record | {"started": True})

    results: list[dict[str, Any]] = []
    for inputs in exercise.cases(settings.seed):
        try:
            results.append({"value": values.to_json(_run(exercise, function, inputs))})
        except values.Unusable as error:
            results.append({"problem": f"The result {error}"})
            break
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            if not results and _is_placeholder(error, function):
                return record | {"attempted": False}
            results.append({"problem": _describe(error, function)})
            break
    if used := _names_in(function).intersection(exercise.avoid):
        record["shortcut"] = min(used)
    return record | {"results": results}


def _names_in(function: Any) -> set[str]:
    """The global names and attributes that a function's own code mentions."""
    names: set[str] = set()
    pending = [getattr(inspect.unwrap(function), "__code__", None)]
    while pending:
        if isinstance(code := pending.pop(), CodeType):
            names.update(code.co_names)
            pending += code.co_consts
    return names


def _run(exercise: Exercise, function: Any, inputs: Mapping[str, Any]) -> Any:
    jax = _engine()

    def for_engine(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: for_engine(part) for name, part in value.items()}
        return jax.numpy.asarray(value) if isinstance(value, np.ndarray) else value

    arguments = for_engine(inputs)
    if exercise.run is None:
        return function(*arguments.values())
    return call(exercise.run, {**arguments, "function": function, "jax": jax})


def _engine() -> ModuleType:
    """Real JAX if the notebook's imports were swapped for it, and otherwise ours."""
    theirs = getattr(sys.modules["__main__"], "jax", None)
    swapped = isinstance(theirs, ModuleType) and theirs.__name__ == "jax"
    return import_module("jax" if swapped else "jax4py")


def _is_students(frame: FrameType, function: Any) -> bool:
    module = frame.f_globals.get("__name__", "")
    ours = module.partition(".")[0] in ("jax4py", "jax")
    return not ours and module in ("__main__", getattr(function, "__module__", None))


def _is_placeholder(error: BaseException, function: Any) -> bool:
    """The `raise NotImplementedError` that an exercise starts with, not one from a library."""
    *_, (innermost, _) = traceback.walk_tb(error.__traceback__)
    return type(error) is NotImplementedError and _is_students(innermost, function)


def _describe(error: BaseException, function: Any) -> str:
    if isinstance(error, KeyboardInterrupt):
        what = "It was interrupted after running too long. Is there a loop that never ends?"
    elif isinstance(error, SystemExit):
        what = "It called exit(), so it never returned a result."
    else:
        what = f"{type(error).__name__}: {str(error)[:1000]}".removesuffix(": ")
    if isinstance(error, NameError):
        what += ". Nothing above defines it when the notebook runs from the top."
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if _is_students(frame, function)]
    if not own:
        return what
    frame, line = own[-1]
    source = linecache.getline(frame.f_code.co_filename, line).strip()[:200]
    return f"{what}\nIn {frame.f_code.co_name}, line {line}: `{source}`"
