import pytest

from grader import output
from tests.pictures.helpers import Picture


@pytest.fixture
def draw(monkeypatch):
    """Call a picture function, and get back what it displayed."""
    shown = []
    monkeypatch.setattr(output, "display", lambda data, **_: shown.append(data))

    def call(function, *args, **kwargs):
        shown.clear()
        assert function(*args, **kwargs) is None
        (data,) = shown
        return Picture(data)

    return call
