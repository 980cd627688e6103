"""`history`, which needs no index, and the answers that use it."""

import json
import re
import shutil

import pytest
from samples import advice_of

import tfindex
from tfindex.common.history import installing


@pytest.fixture
def history(run, tmp_path, monkeypatch):
    monkeypatch.setenv("TFINDEX_CACHE", str(tmp_path / "empty"))
    return lambda name: json.loads(run("history", name, "--json").stdout)


@pytest.mark.parametrize(
    ("typed", "first", "last"),
    [
        ("tf.placeholder", "0.12", "1.15"),
        ("tensorflow.contrib.layers.flatten(x)", "0.12", "1.15"),
        ("tf.mul", "0.12", "0.12"),
        ("tf.keras.layers.TextVectorization", "2.6", None),
        ("tf.keras.Sequential.predict_classes", "1.5", "2.5"),
        ("tf.reduce_sum(keep_dims=)", "0.12", "1.15"),
        ("BatchMatMulV3", "2.6", None),
    ],
)
def test_the_releases_that_have_a_name_an_argument_or_an_op(history, typed, first, last):
    releases = history(typed)["releases"]
    assert (releases[0], releases[-1]) == (first, last or history("tf.add")["releases"][-1])


def test_a_timeline_has_each_change_and_the_successor(history):
    events = history("tf.nn.dropout")["timelines"][0]["events"]
    changes = {(event["release"], event["change"], event["parameter"]) for event in events}
    assert {("1.13", "parameter_added", "rate"), ("2.0", "parameter_removed", "keep_prob")} <= changes
    assert history("tf.log")["successor"] == "tf.math.log"


def test_an_argument_that_left_the_signature_but_was_still_taken(history):
    assert "parameter_unlisted" in [event["change"] for event in history("Adam(lr=)")["timelines"][0]["events"]]


def test_a_release_has_its_pythons_and_the_pins_that_it_needs_today(history):
    facts = history("1.15")["release"]
    assert {pythons[-1] for pythons in facts["pythons"].values()} == {"3.7"}
    assert (facts["cuda"], "protobuf<3.21" in facts["install"]["pip"][-1]) == ("10.0", True)
    assert "numpy<2" in history("2.10")["release"]["requirements"]


def test_a_python_gives_its_releases_and_a_keras_only_its_own_pythons(history):
    assert history("python 3.13")["releases"][0] == "2.20"
    assert history("Python2.7")["platforms"]["linux"][-1] == "2.1"
    assert "3.10" not in history("3.13")["release"]["pythons"]["linux"]


@pytest.mark.parametrize(
    ("platform", "release", "wanted", "gpu", "note"),
    [
        ("linux", "1.15", "tensorflow==1.15.5", "tensorflow-gpu==1.15.5", "RTX 30"),
        ("linux", "2.21", "tensorflow==2.21.0", "tensorflow[and-cuda]==2.21.0", ""),
        ("windows", "2.10", "tensorflow==2.10.1", "cudatoolkit=11.2", ""),
        ("windows", "2.11", "tensorflow==2.11.1", "", "WSL"),
        ("macos-arm", "2.12", "tensorflow-macos==2.12.0", "", "no CUDA"),
        ("linux-arm", "2.11", "tensorflow==2.11.0", "", "no CUDA"),
    ],
)
def test_each_platform_gets_its_wheel_and_its_way_to_a_gpu(history, monkeypatch, platform, release, wanted, gpu, note):
    monkeypatch.setattr(installing, "this_platform", lambda: platform)
    facts = history(release)["release"]
    assert (facts["requirements"][0], bool(facts["gpu_install"]), bool(facts["gpu_note"])) == (
        wanted,
        bool(gpu),
        bool(note),
    )
    assert gpu in " ".join(facts["gpu_install"]) and note in (facts["gpu_note"] or "")


def test_add_ons_come_with_what_they_need_or_say_where_they_have_no_wheel(history, monkeypatch):
    monkeypatch.setattr(installing, "this_platform", lambda: "linux")
    facts = history("2.16")["release"]
    assert (facts["numpy"], "setuptools<81" in facts["companion_lines"]["tensorflow-hub"]) == (">=1.26.0,<2.0.0", True)
    assert "tf-keras==2.16.*" in facts["companion_lines"]["tensorflow-probability"]
    assert "needs Python 3.9 or 3.10 or 3.11" in facts["companion_lines"]["tensorflow-text"]
    monkeypatch.setattr(installing, "this_platform", lambda: "windows")
    assert "no wheel for Windows" in history("2.16")["release"]["companion_lines"]["tensorflow-text"]


def test_a_parameter_that_is_left_to_kwargs_is_not_called_removed(history):
    assert "1.15" in history("tf.keras.applications.ResNet50(weights=)")["releases"]
    for name, parameter, change in (("load_weights", "by_name", "in_kwargs"), ("evaluate", "workers", "removed")):
        events = history(f"tf.keras.Model.{name}")["timelines"][0]["events"]
        assert [event["change"] for event in events if event["parameter"] == parameter][-1] == f"parameter_{change}"


def test_a_parameter_of_keras_3_is_dated_by_its_keras(history):
    events = history("tf.keras.layers.Dense")["timelines"][0]["events"]
    assert [(event["release"], event["keras"]) for event in events if event["parameter"] == "lora_alpha"] == [
        ("2.19", "3.10")
    ]


def test_the_release_notes_that_mention_a_name(world):
    notes = "# Release 2.1.0\n\n* `tf.matmul` is\n  faster.\n* tf.matmul_more\n# Release 2.0.0\n* A matmul.\n"
    (world.tree / "RELEASE.md").write_text(notes, newline="\r\n")
    archive = shutil.make_archive(world.folder / "sources", "zip", world.folder, "tree")
    assert world.build("--source", archive).returncode == 0
    with tfindex.open_index(world.db) as index:
        found = [(note.version, note.text, note.location.line) for note in index.history("tf.matmul").release_notes]
    assert found == [("2.1.0", "`tf.matmul` is faster.", 3)]


def test_a_diff_of_one_names_code_has_the_files_own_line_numbers(world, small_world, run):
    module = world.site / "tensorflow/python/ops/blend_ops.py"
    module.write_text("\n" * 100 + module.read_text().replace("weight < 0", "weight <= 0"))
    assert world.build().returncode == 0
    lines = run("diff", small_world.db, world.db, "tf.blend").stdout.splitlines()
    assert [line for line in lines[3:] if line[0] != " "] == ["-  if weight < 0:", "+  if weight <= 0:"]
    start = int(lines[2].split("+")[1].partition(",")[0])
    assert module.read_text().splitlines()[start + 2] == "  if weight <= 0:"
    module.write_text(re.sub(r"(?m)^ +", lambda spaces: spaces[0] * 2, module.read_text()))
    assert world.build().returncode == 0
    assert run("diff", small_world.db, world.db, "tf.blend").stdout.count("\n+ ") == 1
    same, unknown = (run("diff", small_world.db, world.db, name) for name in ("tf.cast_like", "tf.nothing"))
    assert (same.returncode, same.stdout, "is the same" in same.stderr, unknown.returncode) == (0, "", True, 1)


def test_an_unknown_name_gets_guesses_and_a_status(history, run):
    assert "tf.placeholder" in history("tf.placehodler")["suggestions"]
    assert run("history", "tf.placehodler").returncode == 1


def test_diff_of_two_releases_needs_no_index_and_counts_definitions(history, run):
    removed = json.loads(run("diff", "1.15", "2.21", "--json").stdout)["summary"]["names"]["removed"]
    assert 400 < removed < 1000


def test_query_says_since_when_and_where_a_name_that_is_gone_was(wheel, run):
    assert wheel.query("keras.layers.TextVectorization").since.release == "2.6"
    assert wheel.query("tf.add").since is None
    assert "tfindex build --release 1.15" in run("source", "tf.contrib.layers.flatten").stdout


def test_sql_has_the_same_history(wheel):
    query = "SELECT first, last FROM history WHERE package = 'tensorflow' AND name = 'tf.log' AND parameter IS NULL"
    assert list(wheel.sql(query).rows) == [("0.12", "1.15")]
    query = "SELECT last FROM history WHERE name = 'tf.reduce_sum' AND parameter = 'keep_dims'"
    assert list(wheel.sql(query).rows) == [("1.15",)]


@pytest.mark.parametrize(
    ("paste", "said"),
    [
        ("AttributeError: module 'tensorflow_core.keras.layers' has no attribute 'TextVectorization'", "2.6"),
        ("ERROR: No matching distribution found for tensorflow==1.15", "3.7"),
    ],
)
def test_explain_names_the_release(wheel, paste, said):
    assert said in " ".join(advice_of(wheel.explain(paste)))


def test_a_module_that_must_be_imported_by_name_lasts_to_the_end_of_contrib(run):
    assert "0.12 to 1.15" in run("history", "tf.contrib.slim.nets.vgg.vgg_16").stdout


def test_a_member_of_a_private_module_leads_to_that_module(run):
    module = "tf.contrib.learn.python.learn.datasets.mnist"
    assert json.loads(run("history", f"{module}.read_data_sets", "--json").stdout)["suggestions"] == [module]
