"""Judging a prediction against what a cell really computed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np

from grader.marking import typed, values
from grader.marking.formulas import Computed, Inputs, NoReference, evaluate, rounding_slack
from grader.marking.key import Choice, Prediction
from grader.marking.mistakes import (
    TRANSPOSED,
    Suspect,
    Verdict,
    agrees,
    diagnose,
    named,
    suspects,
)


class Form(StrEnum):
    """What kind of answer a question takes."""

    NUMBERS = "numbers"
    SHAPE = "shape"
    #: Several arrays of different shapes, answered as one run of numbers.
    TREE = "tree"
    YES_NO = "yes-no"
    CHOICE = "choice"
    TEXT = "text"


@dataclass(frozen=True)
class Outcome:
    """What a cell computed: an array, or a string for a choice and for text."""

    form: Form
    value: Any

    def to_json(self) -> Any:
        return self.value if isinstance(self.value, str) else values.to_json(self.value)

    def __str__(self) -> str:
        if self.form is Form.SHAPE:
            return str(tuple(self.value.tolist()))
        if self.form is Form.YES_NO:
            return "Yes" if self.value else "No"
        return values.as_text(self.value)


def outcome_of(value: Any) -> Outcome:
    """A copy of any Python value, in the form that suits a question about it."""
    if isinstance(value, tuple) and all(type(length) is int for length in value):
        return Outcome(Form.SHAPE, np.array(value, dtype=int))
    try:
        array = values.numbers(value).copy()
    except values.Unusable:
        try:
            leaves = [values.numbers(leaf).ravel() for leaf in _leaves(value)]
            return Outcome(Form.TREE, values.numbers(np.concatenate(leaves)))
        except ValueError:
            return Outcome(Form.TEXT, str(value))
    yes_no = array.dtype.kind == "b" and array.ndim == 0
    return Outcome(Form.YES_NO if yes_no else Form.NUMBERS, array)


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [leaf for member in value for leaf in _leaves(member)]
    return [value]


def judge(text: str, value: Any) -> Verdict:
    """Is `text` a right prediction of `value`? The verdict has `.correct` and `.message`.

    An entry is right when it is the true value, to float32's precision, rounded or cut off at the
    digits typed, and within 1% of it. A flat answer is read row by row.

    >>> judge("2.17", 13 / 6).correct, judge("2", 13 / 6).correct
    (True, False)
    """
    return judge_answer(text, outcome_of(value))


def judge_answer(
    text: str,
    outcome: Outcome,
    entry: Prediction | Choice | None = None,
    inputs: Inputs | None = None,
) -> Verdict:
    """`judge`, helped by the mistakes that the key lists for this question."""
    if outcome.form is Form.CHOICE:
        if isinstance(entry, Choice) and text != outcome.value and text in entry.wrong:
            return named(entry.wrong[text])
        return _plain_verdict(text == outcome.value)

    known: Iterable[Suspect] = ()
    if isinstance(entry, Prediction) and follows_key(outcome, entry, inputs or {}):
        known = suspects(entry.mistakes, inputs or {})
    try:
        if outcome.form is Form.TEXT:
            return _judge_text(text, outcome.value)
        if outcome.form in (Form.SHAPE, Form.YES_NO):
            return _judge_exactly(_as_numbers(text, outcome.form), outcome.value, known)
        answer = typed.read(text, outcome.value.shape, flatten=outcome.form is Form.TREE)
    except typed.Unreadable as error:
        return Verdict(False, str(error), readable=False)
    verdict = diagnose(answer, outcome.value, known)
    if verdict.wrong is not None and verdict.mistake in ("", "one wrong entry"):
        return _excuse_rounding(verdict, answer, outcome.value)
    return verdict


def follows_key(outcome: Outcome, entry: Prediction, inputs: Inputs) -> bool:
    """Does the cell still compute what the key describes? If not, the key's words don't apply."""
    try:
        right = values.numbers(evaluate(entry.formula, inputs))
    except (NoReference, values.Unusable):
        return False
    if isinstance(outcome.value, str) or outcome.value.shape != right.shape:
        return False
    if agrees(Computed(outcome.value), right):
        return True
    matches = Computed(outcome.value, slack=rounding_slack(entry.formula, inputs, right)).matches
    return bool(np.all(matches(right) | (np.isnan(outcome.value) & np.isnan(right))))


def without_crumbs(outcome: Outcome, entry: Prediction, inputs: Inputs) -> Outcome:
    """Write 0 where the exact answer is 0 and float32 left something like 1e-14."""
    if outcome.form is not Form.NUMBERS or not follows_key(outcome, entry, inputs):
        return outcome
    exact_zero = np.abs(values.numbers(evaluate(entry.formula, inputs))) < 1e-15
    return replace(outcome, value=np.where(exact_zero, np.zeros_like(outcome.value), outcome.value))


def _plain_verdict(correct: bool) -> Verdict:
    return Verdict(correct, "Right." if correct else "That is not the result.")


def _judge_text(text: str, result: str) -> Verdict:
    def squeezed(words: str) -> str:
        return "".join(words.split()).replace('"', "'").strip("'").casefold()

    if not text.strip() or len(text) > typed.MAX_CHARACTERS:
        raise typed.Unreadable("Type your prediction, as Python would print it.")
    return _plain_verdict(squeezed(text) == squeezed(result))


def _as_numbers(text: str, form: Form) -> str:
    word = text.strip().rstrip(".").lower()
    if form is Form.YES_NO:
        return {"yes": "1", "y": "1", "no": "0", "n": "0"}.get(word, text)
    return "()" if word == "scalar" else re.sub(r"[x×]|\bby\b", " ", word.removeprefix("shape"))


def _judge_exactly(text: str, right: np.ndarray, known: Iterable[Suspect]) -> Verdict:
    """Shapes and truth values have no signs, factors or rounding to get wrong."""
    given = typed.read(text, (typed.MAX_DEPTH,), flatten=True).values
    if np.array_equal(given, right.ravel()):
        return _plain_verdict(True)
    for mistake, value in [*known, (TRANSPOSED, right.ravel()[::-1])]:
        if np.array_equal(given, value.ravel()):
            return named(mistake)
    return _plain_verdict(False)


def _excuse_rounding(verdict: Verdict, answer: typed.Typed, right: np.ndarray) -> Verdict:
    """Say so when the only fault is too few digits, as in 0.7 for 2/3."""
    wrong = np.asarray(verdict.wrong).ravel()
    with np.errstate(invalid="ignore"):
        gap = np.abs(answer.values.ravel() - right.ravel())[wrong]
    near = (gap < 0.99 * answer.places.ravel()[wrong]) & (gap < 0.1 * np.abs(right.ravel()[wrong]))
    if not wrong.any() or not near.all():
        return verdict
    message = "Close, but rounded too far. Three significant digits, or a fraction, are enough."
    return replace(verdict, message=message, mistake="")
