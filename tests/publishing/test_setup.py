"""The Makefile and binder/. That binder's requirements install is in test_install.py."""

import re
import shlex
import sys
import tomllib

from packaging.requirements import Requirement

from tests.publishing.helpers import ROOT, run, succeed


def test_make_explains_that_python_is_too_old(program, tmp_path):
    old = tmp_path / "old_python.py"
    old.write_text(
        "import sys\n"
        "sys.version_info = (3, 9, 2)\n"
        "print('Python 3.9.2') if sys.argv[1] == '-V' else exec(sys.argv[2])\n"
    )
    venv = tmp_path / "venv"
    python = shlex.join([sys.executable, str(old)])
    finished = run(program("make"), "lab", f"PYTHON={python}", f"VENV={venv}", cwd=ROOT)
    assert finished.returncode != 0
    assert "needs Python 3.11 or newer" in finished.stderr
    assert "Python 3.9.2" in finished.stderr
    assert not venv.exists()


def test_binder_pins_every_dependency_to_a_version_that_the_project_allows():
    text = (ROOT / "binder" / "requirements.txt").read_text(encoding="utf-8")
    *pins, last = [line for line in text.splitlines() if not line.startswith("#")]
    assert last == "."
    assert all(re.fullmatch(r"[a-z0-9-]+==[0-9.]+", pin) for pin in pins)

    versions = dict(pin.split("==") for pin in pins)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for dependency in map(Requirement, project["dependencies"]):
        assert versions[dependency.name.lower()] in dependency.specifier


def test_repo2docker_finds_the_python_and_the_requirements():
    dockerfile = succeed(sys.executable, "-m", "repo2docker", "--no-build", ROOT)
    assert re.search(r"environment\S*py-2d3-2e11", dockerfile)
    assert re.search(r'pip install .* -r "binder/requirements.txt"', dockerfile)
