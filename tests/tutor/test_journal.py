"""The journal loses nothing to damage, other tabs or a folder that cannot be written to."""

import json

import pytest

from grader.marking.records import Attempt, new_record
from grader.tutor.journal import FOLDER, Journal


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)


def attempt(number):
    time = f"2026-01-01T10:00:0{number}.000000+00:00"
    return Attempt(f"q{number}", time, "numbers", {}, 1.0, "−1\u2028")


def save_notebook(path, *attempts):
    record = new_record("trial", "hand-in", "", attempts=[a.to_json() for a in attempts])
    path.write_text(json.dumps({"cells": [{"outputs": [{"metadata": {"jax4py": record}}]}]}))


@pytest.mark.parametrize("damage", [b'{"version": 1, "id', b"\xff\x00\xfe", b"[]", b"[" * 99_999])
def test_a_damaged_line_costs_only_itself(tmp_path, damage):
    Journal(tmp_path, "trial").add(attempt(1))
    with (tmp_path / FOLDER / "trial.jsonl").open("ab") as file:
        file.write(damage)
    Journal(tmp_path, "trial").add(attempt(2))
    assert Journal(tmp_path, "trial").read() == [attempt(1), attempt(2)]


def test_two_writers_see_each_other(tmp_path):
    one, other = Journal(tmp_path, "trial"), Journal(tmp_path, "trial")
    one.add(attempt(1)), other.add(attempt(2)), one.add(attempt(3))
    assert one.read() == other.read() == [attempt(1), attempt(2), attempt(3)]


def test_an_unwritable_folder_falls_back_on_home_and_then_on_memory(tmp_path):
    # A file in the folder's place stops even root, as permissions would not.
    (tmp_path / FOLDER).touch()
    assert Journal(tmp_path, "trial").add(attempt(1))
    assert Journal(tmp_path, "trial").read() == [attempt(1)]

    (tmp_path / "home").rename(tmp_path / "gone")
    (tmp_path / "home").touch()
    journal = Journal(tmp_path, "trial")
    assert not journal.add(attempt(2))
    assert journal.read() == [attempt(2)]


def test_a_notebook_brings_its_attempts_to_a_new_folder(tmp_path):
    save_notebook(tmp_path / "mine.ipynb", attempt(1))
    (tmp_path / "broken.ipynb").write_text("{")
    Journal(tmp_path, "trial").recover()
    Journal(tmp_path, "trial").recover()
    assert len((tmp_path / FOLDER / "trial.jsonl").read_text().split("\n\n")) == 1
    assert Journal(tmp_path, "trial").read() == [attempt(1)]


def test_of_several_notebooks_only_the_open_one_is_read(tmp_path, monkeypatch):
    save_notebook(tmp_path / "mine.ipynb", attempt(1))
    save_notebook(tmp_path / "theirs.ipynb", attempt(2))
    journal = Journal(tmp_path, "trial")
    journal.recover()
    assert journal.read() == []
    monkeypatch.setenv("JPY_SESSION_NAME", "/elsewhere/mine.ipynb")
    journal.recover()
    assert journal.read() == [attempt(1)]
