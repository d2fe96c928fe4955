"""What the learning rate does to a run: the descent path and the loss curve.

Both only call the functions that they are given, so they work with any array library.
"""

import contextlib
import io
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from grader import settings
from grader.pictures.canvas import HUES, MUTED, Canvas
from grader.pictures.chart import HEIGHT, TOP, Chart, drawable
from grader.pictures.figure import Control, Figure, show
from grader.pictures.labels import NOISE, argument_names, count, entry_name, number, numbers

STEPS = 8
DESCENT_RATES = [tenths / 10 for tenths in range(41)]
CURVE_RATES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]
WIDTH = 720


def descent(loss: Callable[..., Any], step: Callable[..., Any], x: Any, rate: float) -> None:
    """Follow `x = step(x, rate)` for a few steps: where each entry goes, and the loss."""
    if np.asarray(x).dtype.kind not in "fiu":
        raise TypeError(f"descent follows one array of numbers, but x is a {type(x).__name__}.")
    name = argument_names(loss, 1)[0]
    shape = np.shape(x)
    size = math.prod(shape)
    names = [entry_name(name, shape, i) for i in range(min(size, len(HUES)))]
    title = "Each entry" if size == len(names) else f"The first {len(names)} of {size:,} entries"

    def run(rate: float) -> tuple[np.ndarray, np.ndarray]:
        point = x
        path, losses = [], []
        for taken in range(STEPS + 1):
            if taken:
                point = step(point, rate)
            if point is None or np.shape(point) != shape:
                got = "None" if point is None else f"shape {np.shape(point)}"
                raise ValueError(f"step(x, rate) must return a new x of shape {shape}, not {got}.")
            path.append(np.asarray(point).ravel()[: len(names)].astype(float))
            losses.append(loss(point))
        return _denoised(np.array(path)).T, _losses(losses)

    def draw(rate: float, result: tuple[np.ndarray, np.ndarray]) -> Figure:
        paths, losses = result
        canvas = Canvas()
        chart = Chart(canvas, 44, 230, f"{title} of {name}", list(paths))
        for series, (label, path) in enumerate(zip(names, paths, strict=True)):
            chart.plot(path, f"{label} = {number(path[-1])}", series)
        chart.finish()
        chart = Chart(canvas, 430, 230, "The loss", [losses])
        chart.plot(losses, number(losses[-1]))
        chart.finish()
        canvas.reach(WIDTH, 0)
        alt = (
            f"Two line charts of {STEPS} descent steps. {title} of {name} moves from "
            f"{numbers(paths[:, 0])} to {numbers(paths[:, -1])}, and the loss from "
            f"{number(losses[0])} to {number(losses[-1])}."
        )
        return Figure(canvas, f"At rate {rate:g} {story(losses)}", alt)

    _show_rates(draw, run, _plain(rate), DESCENT_RATES)


def loss_curve(losses_at: Callable[[float], Iterable[Any]], rate: float) -> None:
    """Plot `losses_at(rate)`, the loss before any step and after each one."""
    own_rate = _plain(rate)
    own_losses = _losses(losses_at(own_rate))

    def run(rate: float) -> np.ndarray:
        return own_losses if rate == own_rate else _losses(losses_at(rate))

    def draw(rate: float, losses: np.ndarray) -> Figure:
        canvas = Canvas()
        chart = Chart(canvas, 44, 520, "The loss", [losses, own_losses])
        if rate != own_rate:
            chart.compare(own_losses, f"rate {own_rate:g}: {number(own_losses[-1])}")
        chart.plot(losses, f"rate {rate:g}: {number(losses[-1])}")
        chart.finish()
        canvas.reach(WIDTH, 0)
        alt = (
            f"A line chart of the loss over {count(len(losses) - 1, 'step')}, "
            f"from {number(losses[0])} to {number(losses[-1])}."
        )
        return Figure(canvas, f"At rate {rate:g} {story(losses)}", alt)

    _show_rates(draw, run, own_rate, CURVE_RATES)


def story(losses: np.ndarray) -> str:
    """What happened to the loss, as the end of a sentence."""
    good = len(drawable(losses))
    if good < len(losses):
        return f"the loss is {number(losses[good])} at step {good}, so the curve stops there."
    first, last = number(losses[0]), number(losses[-1])
    if losses[0] and not losses[-1]:
        last = "about 0"
    if len(losses) == 1:
        return f"the loss starts at {first}, and no step is taken."
    changes = np.diff(losses)
    moved = np.abs(changes) > 10 * NOISE * np.abs(losses[:-1])
    rises = np.flatnonzero(moved & (changes > 0))
    if not moved.any():
        return f"the loss stays at {first}: no step makes it any better."
    if rises.size == len(changes):
        return f"the loss grows at every step, from {first} to {last}."
    if rises.size:
        return (
            f"the loss goes from {first} to {last}, but {rises.size} of the {len(changes)} steps "
            f"raised it, starting with step {rises[0] + 1}."
        )
    if moved.all():
        return f"the loss falls at every step, from {first} to {last}."
    settled = count(int(np.flatnonzero(moved)[-1]) + 1, "step")
    return f"the loss falls from {first} to {last} in {settled}."


def _plain(rate: Any) -> float:
    """The rate as it was typed, even if it has been through float32."""
    return float(f"{float(rate):.6g}")


def _losses(values: Iterable[Any]) -> np.ndarray:
    losses = np.array([np.asarray(value) for value in values], dtype=float)
    if not len(losses):
        raise ValueError("There are no losses to draw: give at least the one before any step.")
    if losses.size != len(losses):
        raise ValueError(
            f"A loss must be one number, but this one has shape {losses.shape[1:]}. "
            "Reduce it with .sum() or .mean()."
        )
    return _denoised(losses.ravel())


def _denoised(run: np.ndarray) -> np.ndarray:
    """Zero what has shrunk to rounding error since the start, as machines disagree about it."""
    return np.where(np.abs(run) < NOISE * np.abs(run[0]), 0.0, run)


def _show_rates(
    draw: Callable[[float, Any], Figure],
    run: Callable[[float], Any],
    own_rate: float,
    other_rates: list[float],
) -> None:
    """Show the cell's own rate, with a slider for the others."""
    rates = sorted({own_rate, *other_rates}) if settings.interactive else [own_rate]
    results, failures = {}, {}
    # Overflow is what a large rate is there to show, and the caption reports it.
    with np.errstate(all="ignore"):
        results[own_rate] = run(own_rate)
        for rate in rates:
            # The student did not ask for this rate, so it may neither print nor stop the cell.
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    results[rate] = results[rate] if rate in results else run(rate)
            except Exception as error:
                failures[rate] = f"{type(error).__name__}: {error}"

    def draw_rate(rate: float) -> Figure:
        if rate in results:
            return draw(rate, results[rate])
        canvas = Canvas()
        canvas.text(WIDTH / 2, TOP + HEIGHT / 2, "Nothing to draw at this rate", MUTED)
        canvas.reach(WIDTH, TOP + HEIGHT + 38)
        return Figure(canvas, f"Rate {rate:g} raised {failures[rate]}", "An empty chart.")

    show(draw_rate, Control("Rate", {f"{rate:g}": rate for rate in rates}, own_rate, slider=True))
