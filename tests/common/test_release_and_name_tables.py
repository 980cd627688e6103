"""Sets of releases, the lines that install one, and the readers of the history and of the porting tables."""

import platform
import sys

import pytest

from tfindex.common.errors import TfindexError
from tfindex.common.history import installing, names, releases, twins
from tfindex.common.history.names import NameRecord
from tfindex.common.history.releases import KERAS, TENSORFLOW, release_in, release_mask
from tfindex.common.porting import facts, lookup, meanings
from tfindex.common.porting.facts import CallShape, SafeCallShape

TEXT = """\
[]
tf 0.12-1.2 module
[tf.Base]
gone 0.12-1.2 method
run 0.12-1.2 method z
[tf.Child]
gone 1.0-1.2 absent
run 1.2 method w
[tf]
Base 0.12-1.2 class a +old@0.12
Child 0.12-1.2 class b + +own <tf.Base
f 0.12-1.1 function x y=1@0.12 y=2@1.0-1.1 !@1.1
g 1.0-1.1 alias <tf.f !@1.0
hidden 1.0 inner
"""


def bits(spans):
    return release_mask(TENSORFLOW, spans)


def record(parameters):
    return NameRecord("tf.f", 1, "function", parameters, "", False)


def test_spans_are_read_and_worded_with_both_ends():
    assert [bits(one) for one in ("", "0.12", "1.0-1.2", "-1.0", "0.12,1.1")] == [0, 1, 0b1110, 0b11, 0b101]
    mask = bits("0.12-1.4,1.6,2.6-")
    assert releases.spans_of(TENSORFLOW, mask) == "0.12-1.4,1.6,2.6-"
    assert releases.with_title(TENSORFLOW, mask) == "TensorFlow 0.12 to 1.4, 1.6, 2.6 and later"
    assert [releases.last_of(one) for one in (0, 1, 0b110)] == [0, 1, 0b100]


def test_a_typed_version_names_its_package_and_release():
    typed = ["TF 1.x", "tensorflow-gpu==1.12.3", " v2.3.0rc1 ", "3.1", "Keras-2.x", "tf-keras 2.16", "tf_keras=2.17"]
    assert [" ".join(release_in(one)[:2]) for one in typed] == [
        *("tensorflow 1.15", "tensorflow 1.12", "tensorflow 2.3", "keras 3.1", "keras 2.15"),
        *("tf_keras 2.16", "tf_keras 2.17"),
    ]
    assert release_in("tf.add") is None
    with pytest.raises(TfindexError, match=r"no tensorflow 3\.1\. It runs from 0\.12 to 2"):
        release_in("tf 3.1")


def test_an_installed_version_counts_as_the_last_release_up_to_it():
    found = [releases.release_for(TENSORFLOW, one) for one in ("2.10.1", "9.0", "0.11", None)]
    assert found == [release_in("2.10"), releases.releases_of(TENSORFLOW)[-1], None, None]


def test_the_card_needs_another_requirement_from_2_1_and_from_2_15():
    asked = [("2.0", "linux"), ("2.1", "linux"), ("2.14", "linux"), ("2.15", "linux"), ("1.4", "windows")]
    asked += [("2.10", "windows"), ("2.11", "windows"), ("2.10", "macos")]
    assert [installing.gpu_requirement(release_in(name), where) for name, where in asked] == [
        *("tensorflow-gpu==2.0.4", "tensorflow==2.1.4", "tensorflow==2.14.1", "tensorflow[and-cuda]==2.15.1"),
        *("tensorflow-gpu==1.4.0", "tensorflow==2.10.1", None, None),
    ]


def test_requirements_have_the_patch_for_the_python_then_keras_then_the_pins():
    of, old = installing.requirements_of, release_in("1.15")
    assert of(old, python="3.5") == ["tensorflow==1.15.4", "protobuf<3.21"]
    assert of(release_in("keras 2.3")) == ["tensorflow==2.1.4", "keras==2.3.1", "protobuf<3.21"]
    assert of(release_in("keras 2.3"), old)[0] == "tensorflow==1.15.5"
    assert of(release_in("keras 1.2")) == ["tensorflow==0.12.1", "keras==1.2.2", "h5py<3"]
    assert of(release_in("keras 2.5")) == ["tensorflow==2.5.3", "protobuf<3.21"]
    assert [of(release_in(one), platform="macos-arm")[0] for one in ("2.4", "2.12", "2.13")] == [
        *("tensorflow==2.4.4", "tensorflow-macos==2.12.0", "tensorflow==2.13.1")
    ]


def test_a_python_is_preferred_once_it_is_a_year_old():
    new, old = release_in("2.8"), release_in("1.15")
    assert installing.pythons_for_a_day(new, "linux", "2021-10-04") == ["3.8", "3.7", "3.9", "3.10"]
    assert installing.pythons_for_a_day(new, "linux", "2021-10-05") == ["3.9", "3.8", "3.7", "3.10"]
    assert installing.pythons_for_a_day(release_in("1.12"), "linux", "2020-01-01") == ["3.6"]
    assert installing.every_python_of(old)["linux"] == ["2.7", "3.5", "3.6", "3.7"]
    best = [installing.best_python(old, some) for some in (["3.7", "3.8"], ["3.5", "3.6"], [])]
    assert best == ["3.7", "3.6", "3.7"]
    assert [installing.runs_on(release_in("3.11"), one) for one in ("3.9", "3.10")] == [False, True]


def test_a_release_is_the_newest_until_the_day_before_the_next():
    newest = releases.releases_of(TENSORFLOW)[-1]
    assert [installing.last_day_of(release_in(one)) for one in ("1.14", "1.15")] == ["2019-09-29", "2020-01-07"]
    assert installing.last_day_of(newest) == installing.days_after(newest.day, 30)


def test_an_add_on_comes_in_its_last_release_that_fits():
    addons, _, hub, text, _ = installing.companions()
    assert addons.requirements_for(release_in("2.5")) == ["tensorflow-addons==0.15.*"]
    assert addons.requirements_for(release_in("2.16")) == addons.pythons_for(release_in("2.16"), "linux") == []
    assert hub.requirements_for(release_in("2.15")) == ["tensorflow-hub==0.16.*", "tf-keras==2.15.*", "setuptools<81"]
    assert hub.pythons_for(release_in("1.15"), "windows") == ["3.6", "3.7"]
    assert text.pythons_for(release_in("2.13"), "linux") == ["3.8", "3.9", "3.10"]


def test_the_install_lines_of_each_platform():
    assert installing.install_lines("e", "3.6", ["a<2", "b==1"], "windows") == {
        "pip": [
            *("py -3.6 -m venv e", "e\\Scripts\\activate"),
            *("python -m pip install pip==21.3.1", 'pip install "a<2" b==1'),
        ],
        "conda": ["conda create -y -n e python=3.6 pip", "conda activate e", 'pip install "a<2" b==1'],
    }
    assert installing.install_lines("e", "3.7", [], "linux")["pip"][:3] == [
        *("python3.7 -m venv e", "source e/bin/activate", "python -m pip install --upgrade pip")
    ]
    assert [installing.environment_name(release_in(one)) for one in ("1.4", "3.1")] == ["tf-1.4", "keras-3.1"]


def test_the_platform_is_told_by_the_system_and_the_processor(monkeypatch):
    wanted = {"win32 ARM64": "windows", "darwin arm64": "macos-arm", "darwin x86_64": "macos"}
    for given, name in (wanted | {"linux aarch64": "linux-arm", "linux x86_64": "linux"}).items():
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", given.split()[0])
            patch.setattr(platform, "machine", given.split().pop)
            found = installing.this_platform()
        assert found == name


def test_words_aliases_and_inherited_members_hold_in_their_own_releases(tmp_path, monkeypatch):
    (tmp_path / "names.txt").write_bytes(TEXT.encode())
    monkeypatch.setattr(names, "file_of", lambda _: tmp_path / "names.txt")
    history = names.NameHistory(TENSORFLOW)

    def meant(name):
        return [(one.name, one.releases, one.parameters, one.deprecated) for one in history.meanings(name)]

    assert meant("tf.f") == [("tf.f", 1, "x y=1", False), ("tf.f", 2, "x y=2", False), ("tf.f", 4, "x y=2", True)]
    assert meant("tf.g") == [("tf.f", 2, "x y=2", True), ("tf.f", 4, "x y=2", False)]
    assert meant("tf.Child.run")[0] == ("tf.Child.run", 8, "w", False)
    assert [history.releases(f"tf.Child.{one}") for one in ("run", "gone", "other")] == [15, 1, 0]
    (child,) = history.meanings("tf.Child")
    assert history.keywords(child) == {"b": 15, "own": 15, "a": 15, "old": 1}
    assert history.member_names(child) == {"gone", "run"}
    assert [history.other_names(one) for one in history.meanings("tf.f")[:2]] == [["tf.f"], ["tf.f", "tf.g"]]
    assert (history.reach("tf.f.a.b"), history.may_have("tf.hidden.a")) == ("tf.f", 2)
    assert history.ending_in("run") == history.ending_in("RUN", any_case=True) == ["tf.Base.run", "tf.Child.run"]
    assert history.ending_in("RUN") == []


def test_a_signature_tells_its_defaults_and_which_places_kept_their_meaning():
    entry = record("a b=1 *rest c=None **more +lr")
    assert (entry.positional(), entry.defaults()) == (["a", "b"], {"a": None, "b": "1", "c": "None"})
    old, new = record("a=1 b=None c=1 d=1 seed=1 e f=1"), record("a=2 b=1 c=None d=1 seed=2 e=1")
    assert twins.changed_defaults(old, new) == ["a"]
    pairs = [("a b", "a c d"), ("a b", "a c b"), ("a b c", "a c"), ("a b", "b a")]
    assert [twins.matching_positional_count(record(a), record(b)) for a, b in pairs] == [2, 1, 1, 0]


def test_a_name_means_what_it_did_in_the_newest_of_the_given_releases():
    assert twins.entry_in("tf.nn.dropout", bits("1.4-1.12")).releases == bits("1.12")
    assert twins.entry_in("tf.log", bits("2.0-")) is None
    assert twins.aliases_in_history("tf.log")[0] == "tf.math.log"
    assert twins.aliases_in_history("tf.float32") == []


def test_an_edit_is_safe_up_to_its_count_of_arguments_and_with_its_keywords_only():
    (fact,) = facts.name_facts()["tf.keras.constraints.maxnorm"]
    calls = [CallShape(2, frozenset({"axis"})), CallShape(3, frozenset()), CallShape(0, frozenset({"m"})), None]
    assert [fact.keeps.allows(call) for call in calls] == [True, False, False, False]
    assert SafeCallShape().allows(None)


def test_facts_are_filed_by_their_kind():
    assert facts.compat_facts()["tf.histogram_summary"][0].new == "tf.compat.v1.summary.histogram"
    assert not any({"compat", "only"} & one.marks for some in facts.name_facts().values() for one in some)
    assert (facts.early_renames()["tf.pack"], "tf.concat_v2" in facts.early_renames()) == ("tf.stack", False)
    assert (facts.string_fact("logcosh").new, facts.string_fact("mse")) == ('"log_cosh"', None)
    assert [facts.under_tf(one) for one in ("keras", "keras_cv.a", "tensorflow.a", "tensorflow_hub")] == [
        *("tf.keras", "keras_cv.a", "tf.a", "tensorflow_hub")
    ]


def test_a_fact_on_an_argument_counts_for_subclasses_that_take_the_new_one():
    def new(name, argument, now, **how):
        return [one.new for one in lookup.facts_on_argument(name, argument, record(now), **how)]

    assert [new("tf.f", "keep_dims", now) for now in ("keepdims", "x", "**more")] == [["keepdims"], [], []]
    assert new("tf.f", "keep_dims", "x", any_new=True) == ["keepdims"]
    assert new("keras.optimizers.SGD", "lr", "**more") == ["learning_rate"]
    assert new("keras.layers.Dense", "lr", "learning_rate") == []
    assert new("keras.Sequential.fit", "workers", "x") == [""]
    assert new("keras.Sequential.compile", "workers", "x") == new("keras.Model.save", "filepath", "**more") == []
    assert facts.argument_facts()["lr"][0].until == "2.10"


def test_a_release_that_was_not_probed_stands_between_its_neighbours_of_one_line():
    assert [meanings.columns_for(release_in(one)) for one in ("0.12", "1.0", "1.13", "2.0", "2.4", "2.16")] == [
        *(("0.12",), ("1.12",), ("1.12", "1.15"), ("2.0",), ("2.3", "2.6"), ("2.21",))
    ]
    assert meanings.columns_for(releases.release_named(KERAS, "2.2")) == ("keras-2.2",)
    assert [meanings.name_for_a_string("optimizers", one) for one in ("rmsprop", "SGD", "x")] == [
        *("RMSprop", "SGD", None)
    ]
