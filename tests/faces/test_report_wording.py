"""What the reports on an index, a release, a definition and a model file say."""

from dataclasses import replace

from made_up_answers import at, kernel, made, shown, symbol

from tfindex.asking.history.answers import History, ReleaseFacts, ReleaseNote
from tfindex.asking.query.answers import Answer, Check, Family, Library, Op, Parameter, Work
from tfindex.asking.query.commands.info import Info
from tfindex.asking.query.commands.reading import Doc
from tfindex.asking.query.model.answers import Need, Needs, Port
from tfindex.asking.query.search.matches import Matches
from tfindex.common.cache.contents import Cached, Contents
from tfindex.common.grades import Grade
from tfindex.faces.render import chain, history, models, reading, related_code, reports, searching


def test_each_count_of_an_index_stands_beside_its_noun():
    names = (
        "python_files public_names gradients cpp_files ops kernels symbols checks source_only_ops source_only_kernels"
    )
    counts = {name: number for number, name in enumerate(names.split(), 1)}
    info = made(Info, path="p", size=3e6, built_at="then", tfindex_version="1", counts=counts)
    info = replace(info, tensorflow_version="9.1", source_version="9.0", keras_version="3", source="src")
    assert shown(reports.show_info, info) == [
        *["TensorFlow 9.1 with Keras 3", "installed no", "Python 1 files, 2 public names, 3 gradients"],
        *["C++ 4 files from src (version 9.0)", "ops 5, with 6 kernels", "index p (3 MB)", "also 7 symbols, 8 checks"],
        *["not loaded 9 more ops and 10 more kernels, which only other builds load", "built then by tfindex 1"],
    ]
    kept, built = shown(reports.show_built, info, None, True), shown(reports.show_built, info, 0, False)
    assert (kept[0], kept[-1]) == ("Up to date: TensorFlow 9.1 with Keras 3", "Try: tfindex query MatMul")
    assert (built[0], built[-1]) == ("Indexed TensorFlow 9.1 with Keras 3", 'Try: tfindex query MatMul --db "p"')


def test_the_cache_adds_up_its_entries():
    cache = Contents("c", [Cached("index", "a", 2_000_000, "p"), Cached("work", "b", 3_000_000, "q", "it")])
    assert shown(reports.show_cache, cache, "table")[:-1] == [
        "c: 5 MB",
        "kind name size about",
        "index a 2 MB p",
        "work b 3 MB it",
    ]
    assert shown(reports.show_cache, cache, "csv")[1:] == ["index,a,2000000,p,", "work,b,3000000,q,it"]
    assert shown(reports.show_cache, Contents("c", [], cache.entries[0]), "table") == ["Removed p (2 MB).", "c: empty"]


def test_a_release_is_offered_to_run_only_where_it_has_a_wheel():
    facts = made(ReleaseFacts, package="keras", release="2.2", version="2.2.5", tensorflow=["1.9", "1.14"], numpy="n")
    facts = replace(facts, cuda="10", cudnn="7", platform="windows", pythons={"windows": ["3.7"]})
    lines = shown(history.show_history, History("keras 2.2", release=facts))
    assert lines[:2] == ["Keras 2.2 last patch 2.2.5", "TensorFlow 1.9 to 1.14; the facts below are for 1.14"]
    assert lines[4:6] == [
        "GPU CUDA 10, cuDNN 7",
        "to use it tfindex run --release 1.14,keras-2.2 SCRIPT, or install it as below",
    ]
    assert (
        "It has no wheel for"
        in shown(history.show_history, History("keras 2.2", release=replace(facts, pythons={})))[4]
    )
    assert shown(history.show_history, History("", python="3.7", releases=["1.14", "1.15"]))[-1].endswith(
        "history 1.15"
    )
    for notes, foot in ((6, "from a.cc:1"), (8, "and 2 more (--json), from a.cc:1")):
        assert shown(history._show_release_notes, [ReleaseNote("1", "x", at(1))] * notes)[1:] == ["1 x"] * 6 + [foot]


def test_an_ops_inputs_outputs_attrs_and_checks_each_have_their_place():
    op = made(Op, name="A", location=at(1), inputs=[Parameter("x", "T", "In.")], outputs=[Parameter("y", "T", None)])
    op.attrs = [Parameter("T", "type", None, allowed=["half"]), Parameter("n", "int", None, "0")]
    assert shown(reading.show_doc, Doc("A", definition=symbol("A", kind="op"), op=op, text="Text.")) == [
        *["op A", "(x: T) -> y: T", "defined a.cc:1", "Text.", "Inputs", "x: T", "In.", "Outputs", "y: T"],
        *["Attrs", "T: type", "one of half", "n: int = 0"],
    ]
    op.checks = [Check("shape", "c", "m", at(2), "w"), Check("kernel", "d", None, at(3))]
    lines = shown(chain.show_answer, made(Answer, op=op), True)
    assert lines[1] == "(x: T) -> y: T n=0"
    assert lines[-6:] == [
        "Requires, when the graph is built",
        "c a.cc:2",
        "only when w",
        "m",
        "Requires, in the kernel",
        "d a.cc:3",
    ]


def test_a_kernel_names_inherited_methods_and_its_first_library():
    libraries = [Library(name, at(4), certainty=Grade.LIKELY) for name in ("own code", "Eigen")]
    group = kernel(
        method=symbol("Base::Compute", 2, "method"), logic=symbol("K::Work", 3, "method"), libraries=libraries
    )
    group.registered = [at(5), at(6, "d/b.cc")]
    lines = shown(chain.show_answer, made(Answer, op=made(Op, name="A", kernels=[group])), False)
    assert lines[lines.index("K") + 1 : lines.index("Gradient")] == [
        *["Compute a.cc:2 (from Base)", "Work a.cc:3"],
        *["computes in TensorFlow's own code a.cc:4 (likely; or in Eigen)", "registered a.cc:5 (and in b.cc)"],
    ]


def test_relatives_are_cut_at_their_limits_and_private_members_are_hidden():
    family = Family([symbol("C::a"), symbol("C::~C"), symbol("C._b")], [symbol("x.y.Base")], [symbol("D")] * 9)
    answer = made(Answer, definition=symbol("C", kind="class"), family=family, overloads=[symbol("C")] * 5)
    assert shown(related_code.show_relatives, answer, answer.definition, False) == [
        *["also a.cc:1"] * 4,
        "and 1 more of this name: --all",
        "bases y.Base",
        "members a",
    ]
    assert shown(related_code.show_relatives, answer, answer.definition, True) == [
        *["also a.cc:1"] * 5,
        "bases y.Base",
        "members a ~C _b",
    ]
    assert shown(related_code.show_derived, answer, False) == ["Subclasses (9)", *["D a.cc:1"] * 8, "and 1 more: --all"]
    assert shown(related_code.show_work, [Work("f", at(1), 0, ["A", "B"])], {"B"}, False)[1:] == [
        "f a.cc:1",
        "runs A B?",
    ]


def test_a_search_says_when_it_has_only_some_words_and_marks_deprecations():
    matches = Matches("q", True, True, [symbol("a", deprecation=""), symbol("b", summary="S.")], [])
    assert shown(searching.show_matches, matches) == ["a function deprecated", "b function", "S."]
    assert shown(searching.show_matches, replace(matches, all_words=False))[0].startswith("Nothing has all")
    assert shown(searching.show_matches, replace(matches, results=[]))[0].startswith("No name or docstring")


def test_a_lite_model_is_called_fine_only_if_every_version_is_known_to_be():
    def said(ports=0, **given):
        need = replace(Need("ADD", 2, "CPU", "", None, None, None, version=3, types=["int8"]), **given)
        port = Port("m", "input", "x", "int8", [1, None])
        return shown(models.show_needs, Needs({"m": "lite"}, 2, [need], [], [], ports=[port] * ports), "table")[1:]

    assert said()[1:] == [
        "ADD 2 3 int8",
        "Every op is a builtin one, in a version that this TensorFlow's interpreter takes.",
    ]
    assert said(outcome="unknown")[2].startswith("Which versions")
    assert said(outcome="fails", reason="new")[2:] == ["Cannot run", "ADD (2 nodes) new"]
    assert said(outcome="unknown", reason="flex")[2:] == ["Not among the builtin ops", "ADD (2 nodes) flex"]
    assert said(ports=11)[:11] == [*["input x int8 (1, None)"] * 10, "and 1 more: --json"]
