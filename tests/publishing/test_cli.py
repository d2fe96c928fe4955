import os
import subprocess
import sys
import tomllib

import pytest

from grader.cli import COMMANDS, main
from tests.publishing.helpers import JAX4PY, ROOT, jax4py, succeed


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit) as stop:
        main([command, "--help"])
    assert stop.value.code == 0
    assert f"usage: jax4py {command}" in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    script = "import sys, grader.cli; grader.cli.build_parser(); print(*sys.modules)"
    imported = set(succeed(sys.executable, "-c", script).split())
    assert not imported & {"numpy", "IPython", "nbformat", "papermill", "jinja2", "jupyterlab"}


def test_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert jax4py("--version").stdout == f"jax4py {project['version']}\n"


def test_no_command_lists_the_commands():
    finished = jax4py()
    assert finished.returncode == 2
    assert all(command in finished.stderr for command in COMMANDS)


def test_text_that_the_console_cannot_show_is_escaped(tmp_path):
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    finished = jax4py("lab", tmp_path / "微分", "--copy-only", env=windows)
    assert finished.returncode == 0
    assert r"\u5fae\u5206" in finished.stdout


def test_a_closed_pipe_gives_no_traceback(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*JAX4PY, "lab", str(tmp_path), "--copy-only"]
    finished = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert finished.stderr == b""
