"""Lesson 1 in real JupyterLab: predicting, and each way that an attempt has to survive."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from grader.marking.records import attempts_in, records_in
from grader.tutor.journal import FOLDER
from tests.lessons.helpers import PATHS
from tests.tutor.tab import Tab, jupyterlab

NAME = "lesson.ipynb"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("lab") / "course"
    with pytest.MonkeyPatch.context() as monkeypatch, jupyterlab(root, monkeypatch) as lab:
        yield root, lab


@pytest.fixture
def folder(server, tmp_path):
    folder = server[0] / tmp_path.name
    folder.mkdir()
    shutil.copy(PATHS["scalar_loss"], folder / NAME)
    return folder


@pytest.fixture
def open_tab(browser, server):
    root, lab = server
    with browser.new_context() as context:
        yield lambda path: Tab(context, lab, path.relative_to(root).as_posix())


@pytest.fixture
def tab(open_tab, folder):
    tab = open_tab(folder / NAME)
    tab.run_all()
    return tab


def saved_answers(notebook):
    records = records_in(json.loads(notebook.read_bytes()))
    return [(attempt.id, attempt.answer) for attempt in attempts_in(records, "scalar_loss")]


def commit_a_mistake(tab):
    tab.answer("on_target", "-2 0 2")
    expect_the_mistake(tab)


def expect_the_mistake(tab):
    expect(tab.output("on_target")).to_contain_text("Likely mistake: sum for mean")
    expect(tab.output("on_target").get_by_role("textbox")).to_have_count(0)


def test_predict_reveal_edit_and_predict_again(open_tab, folder):
    tab = open_tab(folder / NAME)
    box = tab.output("on_target")
    expect(box).to_contain_text("Choose Run All to answer")
    expect(tab.notebook).not_to_contain_text("Error displaying widget")
    tab.run_all()
    expect(box.get_by_role("button", name="Commit")).to_be_visible()
    assert "0.66" not in box.inner_html()

    commit_a_mistake(tab)
    expect(box).to_contain_text("-0.66667")
    expect(box).to_contain_text("has slope 0")
    assert box.inner_text().count("✗") == 3  # The heading, and the two wrong entries.
    expect(tab.progress).to_contain_text("1 of 13 predictions committed, 0 right first time")

    edited = 'y = jnp.array([5.0, 2.0, 3.5])\nlesson.predict("on_target", jax.grad(loss)(y), x=y)'
    tab.run_cell(tab.cell('"on_target"'), edited)
    tab.answer("on_target", "2, 0, 1")
    expect(box).to_contain_text("Right.")
    tab.save()
    assert saved_answers(folder / NAME) == [("on_target", "-2 0 2"), ("on_target", "2, 0, 1")]
    expect(tab.progress).to_contain_text("1 of 13 predictions committed, 0 right first time")


def test_controls_and_keyboard(tab, folder):
    tab.answer("bolder_rate", "2,17")
    box = tab.output("bolder_rate")
    expect(box).to_contain_text("one number or several")
    tab.answer("bolder_rate", "<img src=x>")
    expect(box).to_contain_text("“<img” is not a number")

    # Leaving the field commits nothing. Coming back and pressing Enter does.
    field = box.get_by_label("Your prediction")
    field.fill("6")
    field.press("Tab")
    expect(box.get_by_role("button", name="Commit")).to_be_focused()
    tab.page.wait_for_timeout(600)
    field.press("Enter")
    expect(box).to_contain_text("Right.")

    tab.output("bold_rate").get_by_label("Your prediction").fill("2 2 2")
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.press("Enter")
    expect(tab.output("bold_rate")).to_contain_text("Right.")

    tab.output("branch").get_by_role("button", name="No").press("Enter")
    expect(tab.output("branch")).to_contain_text("Right.")
    tab.output("zero_gradient").get_by_role("button", name="No other point").press("Space")
    expect(tab.output("zero_gradient")).to_contain_text("zero gradient taken for an optimum")
    tab.output("tiny_step").get_by_role("button", name="Show me").click()
    expect(tab.output("tiny_step")).to_contain_text("Shown without a prediction")
    expect(tab.progress).to_contain_text("4 of 13 predictions committed, 3 right first time")
    tab.save()
    answers = dict(saved_answers(folder / NAME))
    assert (answers["bolder_rate"], answers["tiny_step"]) == ("6", None)


def test_attempts_survive_run_all_a_restart_and_a_damaged_journal(tab, folder):
    own = "from grader import predict\npredict(jnp.arange(3) * 7)"
    tab.run_cell(tab.cell('"row_sums"'), own)
    field = tab.cell("import predict").get_by_label("Your prediction")
    field.fill("0 7 14")
    field.press("Enter")
    commit_a_mistake(tab)
    tab.run_all()
    expect_the_mistake(tab)

    with (folder / FOLDER / "scalar_loss.jsonl").open("ab") as journal:
        journal.write(b'{"version": 1, "id": "bol\xff')
    tab.run_all(restart=True)
    expect_the_mistake(tab)
    expect(tab.cell("import predict")).to_contain_text("Right.")
    tab.answer("bolder_rate", "6")
    expect(tab.progress).to_contain_text("2 of 13")
    tab.save()
    assert saved_answers(folder / NAME) == [("on_target", "-2 0 2"), ("bolder_rate", "6")]


def test_an_answer_given_after_a_reload_is_handed_in(tab, folder):
    commit_a_mistake(tab)
    tab.save()
    tab.reload()
    expect_the_mistake(tab)
    tab.answer("bolder_rate", "6")
    expect(tab.progress).to_contain_text("2 of 13")
    tab.progress.evaluate("summary => summary.remove()")
    tab.run_cell(tab.cell("hand_in"))
    tab.progress.wait_for()
    tab.save()
    assert saved_answers(folder / NAME) == [("on_target", "-2 0 2"), ("bolder_rate", "6")]


def test_attempts_survive_a_rename_and_a_move_without_the_journal(tab, folder, open_tab):
    commit_a_mistake(tab)
    tab.choose("File", "Rename Notebook…")
    tab.page.locator(".jp-Dialog input").fill("renamed.ipynb")
    tab.accept_dialog()
    tab.run_all(restart=True)
    expect_the_mistake(tab)
    tab.save()

    (folder / "elsewhere").mkdir()
    moved = open_tab(shutil.copyfile(folder / "renamed.ipynb", folder / "elsewhere" / NAME))
    moved.run_all()
    expect_the_mistake(moved)


def test_a_second_tab_cannot_overwrite_the_first_attempt(tab, folder, open_tab):
    other = open_tab(shutil.copyfile(PATHS["scalar_loss"], folder / "copy.ipynb"))
    other.run_all()
    commit_a_mistake(tab)
    other.answer("on_target", "-2/3 0 2/3")
    expect_the_mistake(other)
    other.answer("bolder_rate", "6")
    expect(other.progress).to_contain_text("2 of 13")
    tab.run_all()
    tab.save()
    assert saved_answers(folder / NAME) == [("on_target", "-2 0 2"), ("bolder_rate", "6")]


def test_a_folder_that_takes_no_journal_loses_nothing(open_tab, folder):
    (folder / FOLDER).touch()  # Unlike permissions, this also stops root.
    tab = open_tab(folder / NAME)
    tab.run_all()
    commit_a_mistake(tab)
    tab.run_all(restart=True)
    expect_the_mistake(tab)
