"""The outputs that `page` sends to a notebook."""

import builtins
import sys
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from PIL import Image
from traitlets.config import Config

from helpers import datasets, page, widgets

CAPTION_METADATA = {"eigenlab": {"role": "caption"}}


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """An in-process IPython shell, without which `display` only prints."""
    main_module = sys.modules["__main__"]
    builtin_names = set(vars(builtins))
    config = Config({"HistoryManager": {"enabled": False}})
    ipython_directory = str(tmp_path_factory.mktemp("ipython"))
    yield InteractiveShell.instance(config=config, ipython_dir=ipython_directory)
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main_module
    for name in set(vars(builtins)) - builtin_names:
        delattr(builtins, name)


@pytest.fixture
def captured(shell):
    with capture_output(stdout=False, stderr=False) as capture:
        yield capture


def get_markdown(captured):
    return [output.data["text/markdown"] for output in captured.outputs]


def test_plain_special_characters_are_escaped():
    assert page.plain(" $a_b$ |\n<c> ") == "&#36;a&#95;b&#36; &#124; &#60;c&#62;"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (("Accuracy", 0.93), "Accuracy 0.93"),
        (("Errors:", 0), "Errors: 0"),
        ((np.int64(0), "errors."), "0 errors."),
        (("Loss", np.float64(0), "after", 3, "steps."), "Loss 0.0 after 3 steps."),
        (("Converged:", True), "Converged: True"),
        (("Shape", (2, 3), ["*a*"]), "Shape (2, 3) &#91;'&#42;a&#42;'&#93;"),
        (("One,", False, None, np.False_, (), "two."), "One, two."),
        (("One.", len([]) and "Two.", "Three."), "One. Three."),
    ],
)
def test_say_mixed_parts_shows_values_and_omits_false_conditions(captured, parts, expected):
    page.say(*parts)
    assert get_markdown(captured) == [expected]


def test_say_only_false_conditions_displays_nothing(captured):
    page.say(False, None)
    assert captured.outputs == []


def test_needs_missing_requirement_displays_note(captured):
    assert page.needs((28, 28), "images") is True
    assert page.needs(None, "labels") is False
    assert get_markdown(captured) == ["*This step is left out: it needs labels.*"]


def load_table(directory, text):
    path = directory / "table.csv"
    path.write_text(text)
    return datasets.read(path)


def test_introduce_labeled_table_displays_size_and_classes(captured, tmp_path):
    page.introduce(load_table(tmp_path, "u,v,label\n1.5,2.5,a\n3.5,4.5,b\n5.5,6.5,b\n"))
    assert ":** 3 samples of 2 features in 2 classes. Source: " in get_markdown(captured)[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [({}, "has no class"), ({"labelled": False, "planar": True}, "has one feature")],
)
def test_introduce_unsuitable_data_raises_value_error(tmp_path, options, message):
    data = load_table(tmp_path, "u\n1.5\n3.5\n5.5\n")
    with pytest.raises(ValueError, match=message):
        page.introduce(data, **options)


def test_show_source_nested_function_displays_dedented_python_block(captured):
    def double(x):
        return 2 * x  # costs $1

    page.show_source(double)
    assert get_markdown(captured) == [
        "```python\ndef double(x):\n    return 2 * x  # costs $1\n```"
    ]


def test_show_source_backticks_in_source_lengthen_fence(captured):
    def get_fence():
        return "```"

    page.show_source(get_fence)
    assert get_markdown(captured) == ['````python\ndef get_fence():\n    return "```"\n````']


def test_show_source_function_from_cell_displays_its_source(shell, captured):
    source = "def halve(x):\n    return x / 2"
    shell.run_cell(source)
    page.show_source(shell.user_ns["halve"])
    assert get_markdown(captured) == [f"```python\n{source}\n```"]


def test_figure_displays_double_resolution_image_then_caption(captured):
    with page.figure("Two\n  subplots.", columns=2, size=(3, 1)) as axes:
        assert axes.shape == (2,)
    image, caption = captured.outputs
    assert Image.open(BytesIO(image.data["image/png"])).size == (600, 200)
    assert image.metadata["image/png"] == {"width": 300}
    assert caption.data == {"text/markdown": "*Two subplots.*"}
    assert caption.metadata == CAPTION_METADATA
    assert not plt.get_fignums()


def test_view_displays_widget_with_static_image_then_caption(shell, captured):
    view = widgets.members(np.eye(4), (2, 2), [0, 0, 1, 1])
    shell.display_formatter.format(view)
    image, caption = captured.outputs
    assert {"application/vnd.jupyter.widget-view+json", "image/png"} <= image.data.keys()
    assert caption.metadata == CAPTION_METADATA


def test_table_numbers_are_rounded_and_right_aligned(captured):
    content = {"name": ["a|b"], "count": [1234], "score": [0.126], "error": [-1e-9]}
    page.table(content, "Caption.", digits={"score": 2})
    table, caption = get_markdown(captured)
    assert table.splitlines() == [
        "| name | count | score | error |",
        "| :-- | --: | --: | --: |",
        "| a&#124;b | 1,234 | 0.13 | 0.000 |",
    ]
    assert caption == "*Caption.*"


def test_table_booleans_are_shown_as_words(captured):
    page.table({"a": [True, False], "b": [np.True_, 1], "c": pd.array([False, None])}, "Caption.")
    assert get_markdown(captured)[0].splitlines()[2:] == [
        "| True | True | False |",
        "| False | 1 | &#60;NA&#62; |",
    ]


def test_table_integer_index_other_than_row_number_is_kept(captured):
    page.table({"accuracy": {10: 0.7, 50: 0.9}}, "Caption.")
    assert get_markdown(captured)[0].splitlines()[2:] == ["| 10 | 0.700 |", "| 50 | 0.900 |"]
