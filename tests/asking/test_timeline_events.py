"""The events of a timeline, the facts of a release, its notes, and the changes between two releases."""

from dataclasses import astuple

import pytest

from tfindex.asking.history import comparing, timeline
from tfindex.asking.history.answers import History, Timeline
from tfindex.asking.history.notes import release_notes
from tfindex.asking.history.release import python_in, release_facts
from tfindex.common.errors import TfindexError
from tfindex.common.history import installing
from tfindex.common.history.names import NameRecord
from tfindex.common.history.releases import release_in


def record(parameters, deprecated=False, name="tf.f", kind="function"):
    return NameRecord(name, 1, kind, parameters, "", deprecated)


def history(typed):
    return timeline.history(typed, lambda _: None)


@pytest.mark.parametrize(
    ("before", "after", "events"),
    [
        (None, record("a", True), [("added",), ("deprecated",)]),
        (record("a", True), None, [("removed",)]),
        (record("a", True), record("a"), [("undeprecated",)]),
        (record("a=1"), record("a=2 b=3"), [("default_changed", "a", "1", "2"), ("parameter_added", "b", "3")]),
        (record("a b c"), record("a +b"), [("parameter_unlisted", "b"), ("parameter_removed", "c")]),
        (record("a b"), record("a **more"), [("parameter_in_kwargs", "b")]),
        (record("a b"), record("a **more", kind="class"), [("parameter_removed", "b")]),
        (record("a b"), record("b a"), [("reordered", "a, b", "b, a")]),
        (record("a b=1 c=1"), record("a c=1 b=1"), []),
    ],
)
def test_each_change_of_a_signature_is_an_event_from_old_to_new(before, after, events):
    assert [tuple(filter(None, astuple(one)[1:])) for one in timeline._changes("2.0", before, after)] == events


def test_a_name_that_is_gone_has_its_other_names_and_one_that_is_there_has_no_successor():
    (log,) = history("tf.log").timelines
    assert list(log.other_names)[:2] == ["tf.math.log", "tf.compat.v1.log"]
    assert (log.parameters, timeline.parameters_in(log, "2.0")) == (["x", "name=None"], None)
    assert (history("tf.add").successor, history("tf.add").timelines[0].other_names) == (None, {})
    assert [history(one).successor for one in ("tf.pack", "tf.reduce_sum(keep_dims=)", "tf.placeholder")] == [
        *("tf.stack", "keepdims", None)
    ]
    assert not history("tf.add(nothing=)").found
    assert [one.package for one in history("tf.keras.layers.Dense").timelines] == ["tensorflow", "keras"]
    assert [timeline._tensorflow_of_its_day(release_in(one)) for one in ("3.0", "3.5")] == ["2.16", "2.17"]


def test_a_python_is_known_by_its_word():
    assert [python_in(one) for one in ("py310", "Python 3.7.9", "cp27", "3.7")] == ["3.10", "3.7", "2.7", None]
    assert not history("python 3.1").found


def test_the_facts_of_a_release_on_linux(monkeypatch):
    monkeypatch.setattr(installing, "this_platform", lambda: "linux")
    older, old, newer, new = (release_facts(release_in(one)) for one in ("1.12", "1.15", "2.4", "2.15"))
    assert (old.keras, old.earlier_patches) == (["2.1", "2.2", "2.3"], {"3.5": "1.15.4", "2.7": "1.15.0"})
    assert old.gpu_install == [
        "conda install -y -c conda-forge cudatoolkit=10.0 cudnn=7",
        "export LD_LIBRARY_PATH=$CONDA_PREFIX/lib:$LD_LIBRARY_PATH",
        'pip install tensorflow-gpu==1.15.5 "protobuf<3.21"',
    ]
    assert older.gpu_install == ['pip install tensorflow-gpu==1.12.3 "h5py<3"']
    assert new.gpu_install == ['pip install "tensorflow[and-cuda]==2.15.1"']
    assert older.gpu_note == "Install CUDA 9.0 and cuDNN 7 from NVIDIA first. " + old.gpu_note
    assert (newer.gpu_note, newer.companions["tensorflow-addons"]) == (None, "0.14")
    assert (release_facts(release_in("2.10")).numpy, old.numpy) == (">=1.20,<2", ">=1.16.0,<1.19.0")
    keras = release_facts(release_in("keras 2.3"))
    assert (keras.tensorflow, keras.keras, keras.cuda) == (["1.15", "2.0", "2.1"], [], "10.1")


@pytest.mark.parametrize(
    ("name", "argument", "lines"),
    [
        ("tf.nn.relu", None, [3, 8]),
        ("tf.nn.relu", "axis", [8]),
        ("tf.a.Dense", None, [10]),
        ("tf.a.MatMul", None, [12]),
    ],
)
def test_a_note_counts_if_it_surely_names_the_thing(tmp_path, name, argument, lines):
    text = "* tf.nn.relu\n# Release 2.1.0\n* nn.relu is\n  new\n\nMatMul\n* `relu`, tf.nn.relu6, other.nn.relu\n"
    text += "- tf.nn.relu has axis\n* Dense\n* `Dense`\n# Release 2.0.0\n* MatMul"
    (tmp_path / "RELEASE.md").write_text(text)
    answer = History("", argument=argument, timelines=[Timeline("tensorflow", name, "function", [], [], [], [], {})])
    found = release_notes(str(tmp_path / "tensorflow"), answer)
    assert [(one.location.line, one.version) for one in found] == [(n, "2.1.0" if n < 11 else "2.0.0") for n in lines]


def test_a_difference_leads_from_the_old_release_to_the_new():
    old, new = record("a b=1"), record("a", True)
    assert [astuple(one) for one in comparing._differences(old, new)] == [
        ("deprecations", "added", "tf.f", None, "deprecated"),
        ("signatures", "changed", "tf.f", "(a, b=1)", "(a)"),
    ]
    assert [astuple(one)[:3] for one in comparing._differences(new._replace(name="op.F", kind="op"), old)] == [
        ("deprecations", "removed", "F"),
        ("attrs", "changed", "F"),
    ]


def test_a_class_that_came_or_went_is_counted_without_its_members(monkeypatch):
    gone = [record("", name="tf.Session", kind="class"), record("", name="tf.Session.run", kind="method")]
    gone += [record("", name="tf.contrib.layers.flatten")]
    definitions = {"1.15": gone, "2.3": [record("", name="tf.GradientTape.nothing", kind="method")]}
    monkeypatch.setattr(comparing, "_definitions", lambda _, at: {one: [one.name] for one in definitions[at.name]})
    found = comparing.compare_releases(release_in("1.15"), release_in("2.3"))
    assert (found.old_version, found.unknown) == ("1.15", ["op_signatures", "kernels", "gradients"])
    assert [astuple(one) for one in found.changes] == [
        ("names", "removed", "tf.Session", "class", None),
        ("members", "added", "tf.GradientTape.nothing", None, "method"),
        ("contrib", "removed", "tf.contrib.layers.flatten", "function", None),
    ]


def test_only_two_releases_of_one_package_are_compared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "2.4").touch()
    assert comparing.releases_to_compare("2.3", "1.15") == (release_in("2.3"), release_in("1.15"))
    assert [comparing.releases_to_compare("2.3", other) for other in ("2.3.1", "2.4", "x")] == [None] * 3
    with pytest.raises(TfindexError, match=r"Both are 2\.3"):
        comparing.releases_to_compare("2.3", "2.3")
    with pytest.raises(TfindexError, match="tensorflow and keras are different"):
        comparing.compare_releases(release_in("2.3"), release_in("3.1"))
