"""One cell output with three faces: a live widget, a fixed fallback, and a record for machines.

The fallback never depends on what a student has answered, so stored outputs stay comparable.
The record rides in the output's metadata, which Jupyter saves and nbval ignores.
"""

from typing import Any

from IPython.display import display

from grader.marking.records import METADATA_KEY, Record

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class Output:
    """Displays itself under the running cell when it is made."""

    def __init__(self, text: str, html: str, *, widget: Any = None, record: Record | None = None):
        self._data: dict[str, Any] = {"text/plain": text, "text/html": html}
        if widget is not None:
            view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
            self._data[WIDGET_VIEW] = view
        metadata = {METADATA_KEY: record} if record else {}
        self._handle = display(self._data, metadata=metadata, raw=True, display_id=True)

    def update(self, record: Record) -> None:
        """Replace the record, so that the next save holds it."""
        if self._handle is not None:
            self._handle.update(self._data, metadata={METADATA_KEY: record}, raw=True)
