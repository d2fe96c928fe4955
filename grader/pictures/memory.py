"""What a reverse pass keeps from its forward pass, drawn as one block for each array.

NumPy reports every buffer to `tracemalloc`. The buffers that go away when a pullback is dropped
are exactly the ones that it kept, whatever else the notebook holds.
"""

import gc
import tracemalloc
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import jax4py as jax
from grader.pictures.canvas import HUES, MUTED, RULE, SMALL, Canvas, text_width
from grader.pictures.figure import Figure, show
from grader.pictures.labels import count, number, shorten

BAR_WIDTH = 440
BAR_HEIGHT = 32
ROW_HEIGHT = 52
NARROWEST_BLOCK = 5

#: Buffers this much smaller than the largest are constants and bookkeeping, which vary by platform.
NEGLIGIBLE = 1e-3


def kept(functions: Mapping[str, Callable[..., Any]], *args: Any) -> None:
    """Compare the memory that each function's pullback holds between the two passes."""
    if not isinstance(functions, Mapping) or not functions:
        raise TypeError('kept compares named functions, as in kept({"plain": f, "other": g}, x).')
    sizes = [(shorten(str(name)), kept_buffers(f, args)) for name, f in functions.items()]
    show(lambda: _draw(sizes))


def kept_buffers(f: Callable[..., Any], args: tuple[Any, ...]) -> list[int]:
    """The size in bytes of each array that the pullback of `f` keeps alive, largest first."""
    was_tracing, was_collecting = tracemalloc.is_tracing(), gc.isenabled()
    tracemalloc.start()
    # Everything made below then stays in the youngest generation, which is quick to collect.
    gc.disable()
    try:
        # Fresh inputs, so that an input which is kept is counted too.
        pullback = jax.vjp(f, *jax.tree.map(lambda leaf: leaf * 1, args))[1]
        with_pullback = _live_buffers()
        del pullback
        sizes = sorted((with_pullback - _live_buffers()).elements(), reverse=True)
    finally:
        if was_collecting:
            gc.enable()
        if not was_tracing:
            tracemalloc.stop()
    # NumPy gives an empty array one byte.
    return [size for size in sizes if size > max(1, NEGLIGIBLE * sizes[0])]


def _live_buffers() -> Counter[int]:
    gc.collect(0)
    traces = tracemalloc.take_snapshot().traces
    return Counter(trace.size for trace in traces if trace.domain == np.lib.tracemalloc_domain)


def in_units(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= 0.9995 * scale:
            return f"{number(size / scale)} {unit}"
    return count(size, "byte")


def _summary(buffers: list[int]) -> str:
    if len(buffers) > 1 and len(set(buffers)) == 1:
        return f"{len(buffers):,} arrays of {in_units(buffers[0])}"
    return count(len(buffers), "array")


def _draw(sizes: list[tuple[str, list[int]]]) -> Figure:
    canvas = Canvas()
    left = round(max(text_width(name) for name, _ in sizes)) + 12
    scale = BAR_WIDTH / max(1, *(sum(buffers) for _, buffers in sizes))
    canvas.text(
        left, 8, "Kept between the forward pass and the reverse pass", anchor="start", bold=True
    )
    for row, (name, buffers) in enumerate(sizes):
        hue = HUES[row % len(HUES)]
        top = 34 + row * ROW_HEIGHT
        canvas.text(left - 12, top + BAR_HEIGHT / 2, name, anchor="end")
        canvas.line([(left, top - 6), (left, top + BAR_HEIGHT + 6)], RULE)
        blocks = [size * scale for size in buffers if size * scale >= NARROWEST_BLOCK]
        if too_narrow := buffers[len(blocks) :]:
            blocks.append(sum(too_narrow) * scale)
        x = float(left)
        for width in blocks:
            canvas.box(x, top, max(width, 1), BAR_HEIGHT, hue.pale, hue.strong)
            x += width
        canvas.text(x + 10, top + 8, in_units(sum(buffers)), anchor="start", bold=True)
        canvas.text(x + 10, top + 25, _summary(buffers), MUTED, anchor="start", size=SMALL)
    bars = "; ".join(f"{name}, {in_units(sum(b))} in {_summary(b)}" for name, b in sizes)
    return Figure(canvas, _caption(sizes), f"Bars of the memory kept for the reverse pass: {bars}.")


def _caption(sizes: list[tuple[str, list[int]]]) -> str:
    totals = sorted(((sum(buffers), name) for name, buffers in sizes), key=lambda pair: pair[0])
    (least, leanest), (most, fullest) = totals[0], totals[-1]
    measured = "Measured between the passes, not at the peak"
    if len(totals) == 1:
        return f"{measured}: “{fullest}” keeps {in_units(most)}."
    if in_units(least) == in_units(most):
        return f"{measured}: each keeps {in_units(most)}."
    if not least:
        return f"{measured}: “{fullest}” keeps {in_units(most)}, and “{leanest}” keeps nothing."
    return f"{measured}: “{fullest}” keeps {number(most / least)} times as much as “{leanest}”."
