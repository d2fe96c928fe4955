import shutil

import pytest

from tests.publishing.helpers import JAX4PY, succeed


@pytest.fixture(scope="session")
def new_course(tmp_path_factory):
    """A folder as `jax4py new` leaves it. Tests that change it use `course`."""
    folder = tmp_path_factory.mktemp("new") / "course"
    succeed(*JAX4PY, "new", folder / "07_powers")
    return folder


@pytest.fixture
def course(new_course, tmp_path):
    return shutil.copytree(new_course, tmp_path / "course")
