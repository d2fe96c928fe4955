import pytest

import jax4py.numpy as jnp
from grader import pictures
from tests.pictures.helpers import add

BATCH = jnp.array([[1.0, 2, 3], [4, 5, 6]])
BIAS = jnp.array([10.0, 20, 30])


@pytest.fixture
def picture(draw):
    return draw(pictures.mapping, add, BATCH, BIAS, in_axes=(0, None))


def test_each_example_is_written_out(picture):
    words = " ".join(picture.words)
    assert "A add( 1 2 3 , 10 20 30 )  =  11 22 33" in words
    assert "B add( 4 5 6 , 10 20 30 )  =  14 25 36" in words


@pytest.mark.parametrize(
    ("axes", "result"),
    [
        (("0", "None", "0"), "[[11, 22, 33], [14, 25, 36]]"),
        (("0", "None", "1"), "[[11, 14], [22, 25], [33, 36]]"),
        (("1", "0", "0"), "[[11, 14], [22, 25], [33, 36]]"),
        (("1", "0", "1"), "[[11, 22, 33], [14, 25, 36]]"),
    ],
)
def test_the_result_follows_the_axes(picture, axes, result):
    assert f"result = {result}" in picture.choose(*axes).alt


@pytest.mark.parametrize(
    ("axes", "reason"),
    [
        (("0", "0"), "“x” gives 2 examples but “bias” gives 3 examples"),
        (("1", "None"), "“x” has shape (2,) and “bias” has shape (3,), so add fails"),
        (("None", "None"), "nothing to map over"),
        (("0", "None", "2"), "no axis 2 to stack along"),
    ],
)
def test_axes_that_do_not_fit_are_explained(picture, axes, reason):
    assert reason in picture.choose(*axes).caption
    assert "✕ With these axes, vmap fails" in picture.words


def test_the_arguments_can_be_named(draw):
    picture = draw(pictures.mapping, add, BATCH, BIAS, in_axes=(0, None), names=["batch", "b"])
    assert picture.caption.startswith("Each example gets one row of “batch” and all of “b”.")


def test_negative_axes_count_from_the_end(draw):
    negative = draw(pictures.mapping, add, BATCH, BIAS, in_axes=-1, out_axes=-1)
    positive = draw(pictures.mapping, add, BATCH, BIAS, in_axes=(1, 0), out_axes=1)
    assert negative.stored == positive.stored


def test_trees_go_in_and_come_out(draw):
    def model(params, x):
        return x @ params["w"], x.sum()

    alt = draw(pictures.mapping, model, {"w": BIAS}, BATCH, in_axes=(None, 0)).alt
    assert "params['w'], of shape (3,), is shared" in alt
    assert "result[0] = [140, 320]" in alt
    assert "result[1] = [6, 15]" in alt


def test_a_large_batch_is_cut_but_its_true_shape_is_given(draw):
    picture = draw(pictures.mapping, add, jnp.ones((500, 900)), jnp.ones(900), in_axes=(0, None))
    assert "and 496 more" in picture.words
    assert "shape (900, 500, 900), stacked along axis 0" in picture.choose("None", "0").words


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"in_axes": (0,)}, "for each of 2 arguments"),
        ({"in_axes": (2, None)}, "x has no axis 2"),
        ({"names": ["x"]}, "a name for each of 2 arguments"),
        ({"out_axes": (0, None)}, "one whole number as out_axes"),
    ],
)
def test_unusable_axes_name_the_cause(draw, axes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw(pictures.mapping, add, BATCH, BIAS, **axes)
