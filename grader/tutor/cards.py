"""The HTML of verdicts and questions.

Styles are inline and literal because an untrusted notebook keeps nothing else. Text inherits its
colour and tints are translucent, so one card suits both themes. Every colour has a sign beside it.
"""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np

from grader.marking import values

#: A sign, a colour and a tint for each mood.
MOODS = {
    "right": ("✓", "#2e9e5b", "rgba(46,158,91,0.1)"),
    "wrong": ("✗", "#dd7a12", "rgba(221,122,18,0.1)"),
    "ask": ("?", "#3f87d9", "rgba(63,135,217,0.1)"),
    "plain": ("○", "#8a8f98", "rgba(138,143,152,0.1)"),
}
MONO = "font-family:Menlo,Consolas,'DejaVu Sans Mono',monospace"
GRID_ROWS, GRID_COLUMNS = 12, 12


def prose(text: str) -> str:
    """Plain text, in which `backticks` mark code."""
    code = rf'<span style="{MONO};font-size:92%">\1</span>'
    return re.sub(r"`([^`]+)`", code, escape(text, quote=False)).replace("\n", "<br>")


def paragraph(html: str) -> str:
    return f'<div style="margin-top:6px">{html}</div>' if html else ""


def aside(text: str) -> str:
    return f'<div style="margin-top:6px;font-size:92%;opacity:0.8">{prose(text)}</div>'


def preformatted(text: str) -> str:
    style = f"{MONO};font-size:92%;white-space:pre-wrap;margin-top:6px"
    return f'<div style="{style}">{escape(text, quote=False)}</div>'


def frame(mood: str) -> str:
    _, colour, tint = MOODS[mood]
    return (
        f"border-left:4px solid {colour};background-color:{tint};padding:8px 14px;"
        "margin:2px 0;max-width:760px;line-height:1.5;font-size:14px"
    )


def sign(mood: str) -> str:
    mark, colour, _ = MOODS[mood]
    return f'<b style="color:{colour}">{mark}</b>'


def heading(mood: str, title: str, note: str = "") -> str:
    return f"<div>{sign(mood)} <b>{prose(title)}</b> {prose(note)}</div>"


def card(mood: str, title: str, note: str, *body: str) -> str:
    return f'<div style="{frame(mood)}">{heading(mood, title, note)}{"".join(body)}</div>'


def diagnosis(message: str, mistake: str) -> str:
    """A verdict's message, with the mistake's name in bold."""
    lead = prose(f"Likely mistake: {mistake}.")
    return paragraph(prose(message).replace(lead, f"<b>{lead}</b>"))


def value(shown: Any, wrong: np.ndarray | None = None) -> str:
    """An array laid out in rows between brackets, with its wrong entries marked; or text."""
    if isinstance(shown, str):
        return prose(shown)
    rows = shown.reshape(-1, shown.shape[-1]) if shown.ndim and shown.size else shown.reshape(1, -1)
    if shown.size == 0 or rows.shape[0] > GRID_ROWS or rows.shape[1] > GRID_COLUMNS:
        return f'<span style="{MONO}">{values.as_text(shown)}</span>{_shape_note(shown)}'
    marks = np.zeros(rows.shape, bool) if wrong is None else np.reshape(wrong, rows.shape)
    columns = "".join(
        '<div style="display:inline-block;text-align:right;padding:0 7px">'
        + "".join(map(_entry, column, column_marks))
        + "</div>"
        for column, column_marks in zip(rows.T, marks.T, strict=True)
    )
    edges = "border-left:2px solid #8a8f98;border-right:2px solid #8a8f98;border-radius:5px;"
    style = f"{edges if shown.ndim else ''}display:inline-block;vertical-align:middle;{MONO}"
    return f'<div style="{style}">{columns}</div>{_shape_note(shown)}'


def _entry(number: Any, wrong: bool) -> str:
    text = values.number_text(number)
    if wrong:
        return f'<div>{sign("wrong")}&nbsp;<b style="text-decoration:underline">{text}</b></div>'
    return f"<div>{text}</div>"


def _shape_note(array: np.ndarray) -> str:
    style = "font-size:85%;opacity:0.75;margin-left:10px;white-space:nowrap"
    return f'<span style="{style}">shape {array.shape}</span>' if array.ndim else ""


def side_by_side(*panels: tuple[str, str]) -> str:
    """Each panel is a label and its HTML."""
    style = "display:inline-block;vertical-align:top;margin:6px 32px 0 0"
    cells = "".join(
        f'<div style="{style}"><div style="font-size:85%;opacity:0.75">{label}</div>{html}</div>'
        for label, html in panels
    )
    return f"<div>{cells}</div>"


def hints(texts: Sequence[str]) -> str:
    """Each hint lies inside the one before, so they can only be opened one at a time."""
    html = ""
    for number, text in reversed(list(enumerate(texts, 1))):
        summary = f'<summary style="cursor:pointer">Hint {number} of {len(texts)}</summary>'
        body = f'<div style="margin:2px 0 0 15px">{prose(text)}</div>'
        html = f'<details style="margin-top:6px">{summary}{body}{html}</details>'
    return html
