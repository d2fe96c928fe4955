"""Marking an exercise: each result against the key's formula, on the same seeded inputs."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from grader.marking import values
from grader.marking.formulas import (
    Formula,
    Inputs,
    evaluate,
)
from grader.marking.items import Item, item_for
from grader.marking.key import Exercise
from grader.marking.mistakes import Mistake, named
from grader.marking.records import Record
from grader.marking.references import compare

NO_RESULT: dict[str, Any] = {}

CONSTANT = Mistake(
    "same answer for every input",
    "The result never changes. Compute it from the function's arguments, not from the lesson's "
    "variables or numbers.",
)


def mark_exercise(entry: Exercise, record: Record, seed: int | None, stopped: str = "") -> Item:
    """`results` has a `value` or a `problem` for each case, up to the first problem."""
    if record.get("attempted") is False:
        return item_for(entry, "unanswered", "Not attempted.")
    results, used = record.get("results"), record.get("seed")
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        return item_for(entry, "fail", f"{entry.id} never returned. {stopped}".strip())
    if not isinstance(used, int) or seed not in (None, used):
        return item_for(entry, "fail", "It was not tried on the grader's inputs.")

    cases = entry.cases(used)
    for inputs, result in zip_longest(cases, results[: len(cases)], fillvalue=NO_RESULT):
        if failure := _mark_case(entry, inputs, result):
            failure.inputs = ", ".join(
                f"{name} = {values.as_text(v)}" for name, v in inputs.items()
            )
            if entry.setting:
                failure.inputs = f"{entry.setting}, with {failure.inputs}"
            constant = len(results) == len(cases) and all(other == result for other in results)
            explained = any(failure.mistake == mistake.name for mistake in entry.mistakes)
            if constant and not explained and "value" in result and "nan" not in str(result):
                failure.message, failure.mistake = named(CONSTANT).message, CONSTANT.name
            return failure
    if shortcut := record.get("shortcut"):
        message = f"The values are right, but this exercise asks you to do without `{shortcut}`."
        return item_for(entry, "fail", message)
    return item_for(entry, "pass", f"Right on all {len(cases)} inputs.")


def _mark_case(entry: Exercise, inputs: Inputs, result: Mapping[str, Any]) -> Item | None:
    """None if this case is right. A failing formula is the key's fault, so that error escapes."""
    right = evaluate(entry.formula, inputs)
    if "value" not in result:
        problem = str(result.get("problem", "It gave no result."))
        item = item_for(entry, "fail", problem, expected=values.to_json(right))
        if cause := next((m for m in entry.mistakes if m.error and m.error in problem), None):
            item.message, item.mistake = f"{named(cause).message}\n{item.message}", cause.name
        return item
    for part in right if isinstance(right, Mapping) else [None]:
        try:
            actual = values.from_json(_pick(result["value"], part))
        except (values.Unusable, KeyError, TypeError):
            return item_for(entry, "fail", "The result is not an array of numbers.")
        mistakes = [m.giving(_part_of(m.formula, part)) for m in entry.mistakes if m.formula]
        formula = _part_of(entry.formula, part)
        verdict, expected = compare(actual, formula, inputs, mistakes, entry.tolerance)
        if not verdict.correct:
            where = "" if part is None else f"The result `{part}` is wrong. "
            return item_for(
                entry,
                "fail",
                where + verdict.message,
                expected=values.to_json(expected),
                actual=values.to_json(actual),
                mistake=verdict.mistake,
            )
    return None


def _pick(whole: Any, part: str | None) -> Any:
    return whole if part is None else whole[part]


def _part_of(formula: Formula, part: str | None) -> Formula:
    return lambda **inputs: _pick(evaluate(formula, inputs), part)
