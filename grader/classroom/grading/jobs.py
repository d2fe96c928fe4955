"""One notebook's grading, as a value that can be sent to another process or machine."""

import ctypes
import functools
import hashlib
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.results import Mode
from grader.errors import UsageError
from grader.marking.finding import SUFFIX, find_key
from grader.marking.items import Item, mark
from grader.marking.key import Key
from grader.marking.records import attempts_in, records_in
from grader.running.canary import prove
from grader.running.limits import Limits
from grader.running.notebook import Notebook, parse_notebook
from grader.running.outcome import mark_run, saved_errors
from grader.running.places import Place, Unconfined, Unprivileged, our_packages
from grader.running.sandbox import Sandbox

LEAST_MARKING_SECONDS = 20


@dataclass(frozen=True)
class Setup:
    """What is the same for every submission of a run."""

    mode: Mode
    seed: int
    limits: Limits
    #: The instructor's files, which the sandbox hides wherever they are.
    private: tuple[Path, ...] = ()
    #: With no sandbox, whether to give up root.
    as_nobody: bool = False


@dataclass(frozen=True)
class Job:
    notebook: bytes
    lesson: str
    key_source: bytes
    setup: Setup
    #: The `code_digest` of the jax4py that made the job.
    code: str

    @functools.cached_property
    def fingerprint(self) -> str:
        """Differs whenever anything differs that could change the marking."""
        setup = self.setup
        facts = (self.notebook, self.key_source, self.code, setup.mode, setup.seed, setup.limits)
        return hashlib.sha256(repr(facts).encode()).hexdigest()


@dataclass
class Marking:
    """The verdicts, before any weights are put on them."""

    items: list[Item] = field(default_factory=list)
    note: str = ""
    first_error: str = ""
    #: Why there are no verdicts, or "".
    problem: str = ""
    #: Whether that problem is ours rather than the submission's.
    our_fault: bool = False


class MarkingTooSlow(BaseException):
    """Not an Exception, which the marker would take for a formula's own."""


def grade(job: Job) -> Marking:
    """What a student's code does is in the verdicts. Any other failure is a `problem`."""
    try:
        key = _load_key(job.lesson, job.key_source)
        notebook = parse_notebook(job.notebook)
        if job.setup.mode == "saved":
            return _mark_saved(notebook, key, job.setup)
        with _key_in_a_new_folder(job.lesson, job.key_source) as key_file:
            return _run_and_mark(notebook, key, job.setup, _place(job.setup, key_file))
    except MarkingTooSlow:
        return Marking(problem="The key's formulas timed out on the inputs in this notebook.")
    except Exception as error:
        return our_fault(error)


def our_fault(error: BaseException) -> Marking:
    cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
    cause = cause.partition("\n")[0].rstrip(".")
    return Marking(problem=f"The grader failed, not the student: {cause}.", our_fault=True)


@functools.cache
def _load_key(lesson: str, source: bytes) -> Key:
    with _key_in_a_new_folder(lesson, source) as key_file:
        return find_key(lesson, [key_file.parent])


@contextmanager
def _key_in_a_new_folder(lesson: str, source: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        key_file = Path(folder, lesson + SUFFIX)
        key_file.write_bytes(source)
        yield key_file


def _place(setup: Setup, key_file: Path) -> Place:
    if setup.mode == "sandbox":
        prove(Sandbox(setup.private))
        return Sandbox(setup.private, files=(key_file,))
    return Unprivileged(key_file.parent) if setup.as_nobody else Unconfined(key_file.parent)


def _run_and_mark(notebook: Notebook, key: Key, setup: Setup, place: Place) -> Marking:
    from grader.running.engine import run_notebook

    run = run_notebook(notebook, key, place, setup.limits, setup.seed)
    with _deadline(setup.limits):
        items = mark_run(key, run, attempts_in(records_in(notebook.saved), key.name), setup.seed)
    first_error = str(run.errors[0]) if run.errors else ""
    notes = [run.errors[0].summary() if run.errors else "", run.stopped or run.overran]
    return Marking(items, " ".join(filter(None, notes)), first_error)


def _mark_saved(notebook: Notebook, key: Key, setup: Setup) -> Marking:
    records = [record for record in records_in(notebook.saved) if record["lesson"] == key.name]
    if not records:
        return Marking(problem="The notebook was saved without outputs, and --saved runs nothing.")
    with _deadline(setup.limits):
        items = mark(key, records, attempts_in(records, key.name), seed=None)
    errors = saved_errors(notebook.saved)
    return Marking(items, errors[0].summary(), str(errors[0])) if errors else Marking(items)


@contextmanager
def _deadline(limits: Limits) -> Iterator[None]:
    """A formula may loop over a step count that the submission chose.

    A signal would not do, because a Dask worker marks in a thread.
    """
    thread = ctypes.c_ulong(threading.get_ident())
    timer = threading.Timer(
        min(max(limits.seconds, LEAST_MARKING_SECONDS), threading.TIMEOUT_MAX),
        ctypes.pythonapi.PyThreadState_SetAsyncExc,
        [thread, ctypes.py_object(MarkingTooSlow)],
    )
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@functools.cache
def code_digest() -> str:
    """Stands for our version, and also changes when a checkout is edited."""
    digest = hashlib.sha256()
    for package in our_packages():
        for path in sorted(package.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
