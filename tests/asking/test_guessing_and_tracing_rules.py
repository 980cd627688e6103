"""Guesses, porting facts, trees of work, chains into kernels and the bytes of a Lite file, on made-up inputs."""

import flatbuffers
import pytest
from rows_by_hand import HandIndex, names_in

from tfindex import TfindexError
from tfindex.asking.query import older
from tfindex.asking.query.commands import files
from tfindex.asking.query.commands.chain import _with_owner, query
from tfindex.asking.query.commands.info import info
from tfindex.asking.query.commands.references import callees
from tfindex.asking.query.model import flatbuffer
from tfindex.asking.query.names.suggestions import suggest
from tfindex.asking.query.ops.definitions import read_checks, read_op
from tfindex.asking.query.ops.work import work_of
from tfindex.asking.query.porting import facts
from tfindex.asking.query.porting.advice import advice_for
from tfindex.asking.query.porting.arguments import _covers
from tfindex.asking.query.search import matches


def test_a_guess_prefers_the_typed_owner_and_skips_what_is_not_built():
    index = HandIndex()
    for names in ("tf.math.stirrer", "tf.nn.stirrer", "tf.raw_ops.Stirrer", "tf.Session.runner", "tf.runner"):
        index.publish(names)
    index.op("Stirrers", in_runtime=0)
    index.define("ns::Box::Resize", "method", parent_id=index.define("ns::Box", "class"))
    index.define("ns::Resized")
    assert names_in(suggest(index, "tf.math.stirer")) == ["tf.math.stirrer", "tf.nn.stirrer"]
    assert names_in(suggest(index, "stirer")) == ["tf.nn.stirrer", "tf.math.stirrer"]
    assert [suggest(index, one)[0].name for one in ("sess.runer", "tf.runer")] == ["tf.Session.runner", "tf.runner"]
    assert names_in(suggest(index, "Box::Resiez")) == ["ns::Box::Resize"]
    assert suggest(index, "tf.unlike") == []


def test_search_knows_names_in_either_order_parameters_and_slips(small):
    reader = small._reader
    assert matches._named(reader, ["like", "cast"]) == matches._named(reader, ["cast", "like"]) == {"tf.cast_like"}
    for text in ("blend weight=", "weight tf.blend"):
        assert matches._named_with_parameters(reader, text) == {"tf.math.blend"}
    assert matches._named_with_parameters(reader, "blend height") == set()
    assert [matches._spelt_right(reader, one) for one in ("blemd", "blnd", "qqqqq")] == ["blend", "blnd", "qqqqq"]
    assert names_in(small.search("mixes two tensors", limit=1).results) == ["tf.math.blend"]
    assert [small.search(one).all_words for one in ("mixes tensors", "mixes qqqqq")] == [True, False]
    assert (small.search("1.15").found, small.search("1.15").results) == (True, [])
    assert not small.search(" ".join(f"q{n}" for n in range(50))).results
    with pytest.raises(TfindexError, match="between 1 and 50"):
        small.search(" ".join(f"q{n}" for n in range(51)))


def test_a_fact_holds_where_its_names_exist_and_for_aliases_and_subclasses():
    index = HandIndex()
    base = index.publish("tf.keras.Base tf.Alias", kind="class")
    index.publish("tf.Own", index.define("m.Own", "class", base=base), "class")
    index.define("m.Base.MEMBER", "constant", parent_id=base)
    advice = {"`keras.Base.MEMBER`": True, "tf.gone": True, "`tf.Own(tf.gone)`": False}
    assert {text: facts.advice_names_exist(index, text) for text in advice} == advice
    assert not facts.advice_names_exist(index, "", "tf.gone")
    covered = {("*", "tf.Own"): True, ("tf.Alias", "tf.keras.Base"): True, ("tf.Alias", "tf.Own"): True}
    covered |= {("tf.Own", "tf.Alias"): False, ("tf.Alias.f", "tf.Own.f"): True, ("tf.Alias.f", "tf.Own.g"): False}
    assert {pair: _covers(index, *pair) for pair in covered} == covered
    assert advice_for(index, "keras.Base").replacement == "tf.keras.Base"
    index.define("keras.src.inner", "module", "keras/src/inner.py")
    guess = advice_for(index, "tf.keras.zzz.inner")
    assert (guess.is_guess, guess.text) == (True, "That module seems to be private now, as keras.src.inner.")


def test_the_tree_of_work_leaves_out_what_only_passes_it_on():
    index = HandIndex()
    top = index.publish("tf.top")
    passing, deep, thin = (index.define(f"p.m.{name}") for name in ("passing", "deep", "thin"))
    index.runs(thin, "B")
    foreign = index.define("q.f", path="q/f.py")
    ops = [("A", f"{top},{passing},{deep}"), ("B", f"{top},{thin}"), ("C", f"{top},{foreign}")]
    tree = work_of(index, top, "tf.top", ops, False, is_observed=False)
    assert [(one.name, one.depth, one.ops) for one in tree] == [("tf.top", 0, ["B", "C"]), ("m.deep", 1, ["A"])]
    many = [(f"Op{n}", str(top)) for n in range(15)]
    assert [len(work_of(index, top, "tf.top", many, every, is_observed=False)[0].ops) for every in (False, True)] == [
        14,
        15,
    ]
    owners = {"keras.src.ops.numpy.f": "ops.numpy.f", "keras.src.ops.numpy.Add.call": "Add.call", "a.b.ops.m.f": "m.f"}
    assert {name: _with_owner(name.split(".")) for name in owners} == owners


@pytest.mark.parametrize(("usual", "certainty"), [(1, "known"), (0, "likely")])
def test_a_chain_enters_only_the_kernel_of_the_op_that_runs(usual, certainty):
    index = HandIndex()
    base = index.define("tensorflow::OpKernel", "class", "k.cc")
    virtual = index.define("tensorflow::OpKernel::Compute", "method", "k.cc", parent_id=base)
    for op in ("Stir", "Mix"):
        index.op(op)
        cls = index.define(f"ns::{op}Op", "class", "k.cc", base)
        method = index.define(f"ns::{op}Op::Compute", "method", "k.cc", virtual, parent_id=cls)
        index.kernel(op, class_id=cls, method_id=method)
    top, wrapper = index.publish("tf.top"), index.define("gen.mix", path="gen.py")
    index.add("wrappers", op="Mix", symbol_id=wrapper)
    index.runs(top, "Mix", via=f"{top},{wrapper}", usual=usual)
    for caller, callee in ((top, wrapper), (method, index.define("ns::Helper", path="k.cc"))):
        index.add("calls", caller_id=caller, callee_id=callee, line=1)
    chain = [(hop.symbol.name, hop.how, hop.certainty) for hop in callees(index, "tf.top", "ns::Helper").chain]
    assert chain == [
        ("tf.top", "start", "known"),
        ("gen.mix", "call", "known"),
        ("ns::MixOp::Compute", "kernel", certainty),
        ("ns::Helper", "call", "known"),
    ]
    assert callees(index, "tf.top", "kernel").to.name == "ns::MixOp::Compute"
    assert callees(index, "tf.top", "ns::StirOp").notes == [
        "tf.top runs Mix. ns::StirOp is part of other ops' kernels."
    ]


def test_an_op_shows_its_near_checks_by_stage_and_says_why_it_has_no_place():
    index = HandIndex()
    index.op("Mix")
    rows = ("xla", 0, None), ("kernel", 1, None), ("shape", 0, None), ("kernel", 2, None), ("gpu", 0, "Internal")
    for number, (stage, distance, error) in enumerate(rows):
        index.add("checks", id=number, message=str(number), error=error, _template="[]")
        index.add("op_checks", op="Mix", check_id=number, stage=stage, distance=distance)
    assert [check.message for check in read_checks(index, "Mix")] == ["2", "1", "0"]
    assert "was gone by TensorFlow 2.21" in read_op(index, "Mix").unplaced
    index.version = "2.22.0"
    assert "is newer than" in read_op(index, "Mix").unplaced


def test_a_class_that_serves_more_than_four_ops_stands_for_none():
    index = HandIndex()
    cls = index.define("ns::Shared", "class")
    for count, op in enumerate("ABCDE", 1):
        index.op(op)
        index.kernel(op, class_id=cls)
        shown = query(index, "ns::Shared", None, None, False).op
        assert (shown and shown.name) == ("A" if count <= 4 else None)


def test_a_column_names_something_only_inside_the_word(tmp_path):
    index = HandIndex(tmp_path)
    index.file("m.py", 'def abc(): "Mix" \n')
    index.define("m.abc", col=5)
    index.op("Mix")
    named = {4: None, 5: "m.py:1:5", 7: "m.py:1:7", 8: None, 11: None, 12: "Mix", 16: "Mix", 17: None}
    assert {column: files.name_at(index, "m.py", 1, column, None) for column in named} == named
    assert files.name_at(index, "m.py", 1, 5, ["edited"]) is files.name_at(index, "m.py", 2, 5, None) is None


@pytest.mark.parametrize(("sources", "warnings"), [("2.20.0-rc1", 0), ("2.20.1", 1)])
def test_info_warns_of_sources_of_another_version(sources, warnings):
    index = HandIndex(source="tree", source_version=sources, built_at="", tfindex_version="", _options='{"extra": []}')
    index.path = __file__
    for name, in_runtime in (("A", 1), ("B", None), ("C", 0)):
        index.op(name, in_runtime=in_runtime)
    answer = info(index)
    assert (len(answer.warnings), answer.counts["ops"], answer.counts["source_only_ops"]) == (warnings, 2, 1)


def test_the_first_formats_bases_are_found_by_name_and_first_in_their_own_file():
    index = HandIndex()
    near = index.define("a::Base", "class", "a.h")
    index.define("b::Base", "class", "b.h")
    own = index.define("a::Own", "class", "a.h", bases="a::Base<x::T>; Foreign")
    index.define("c::Unsure", "class", "c.h", bases="Base")
    assert older._bases_by_name(index.connection) == [(own, near)]


def lite_file(path, weights_end):
    """The numbers of the fields are those of TensorFlow's schema.fbs."""
    builder = flatbuffers.Builder()

    def table(*fields):
        builder.StartObject(8)
        for slot, kind, value in fields:
            getattr(builder, f"Prepend{kind or 'UOffsetTRelative'}Slot")(slot, value, 0)
        return builder.EndObject()

    def vector(kind, *values):
        builder.StartVector(4, len(values), 4)
        for value in reversed(values):
            getattr(builder, f"Prepend{kind or 'UOffsetTRelative'}")(value)
        return builder.EndVector()

    def ints(slot, *values):
        return slot, "", vector("Int32", *values)

    def tables(slot, *values):
        return slot, "", vector("", *values)

    def text(slot, value):
        return slot, "", builder.CreateString(value)

    tensors = table(ints(0, 1, 3), text(3, "x"), ints(7, -1, 3)), table(ints(0, 2), (1, "Int8", 9), text(3, "y"))
    operators = table(ints(1, 0, -1), ints(2, 0)), table((0, "Uint32", 1), ints(1, 0), ints(2, 1))
    codes = table((0, "Int8", 127), (2, "Int32", 4), (3, "Int32", 150)), table((0, "Int8", 32), text(1, "Mine"))
    subgraph = table(tables(0, *tensors), ints(1, 0), ints(2, 1), tables(3, *operators))
    buffer = table((1, "Uint64", 1000), (2, "Uint64", weights_end - 1000))
    builder.Finish(table(tables(1, *codes), tables(2, subgraph), tables(4, buffer)), b"TFL3")
    path.write_bytes(bytes(builder.Output()).ljust(2000, b"\0"))
    return path


def test_a_lite_file_gives_its_operators_and_ends_unless_its_weights_are_cut_off(tmp_path):
    path = lite_file(tmp_path / "model.bin", 2000)
    assert flatbuffer.is_lite(path)
    assert list(flatbuffer.read_operators(path)) == [(150, None, 4, {0}, None), (32, "Mine", 1, {0, 9}, None)]
    assert flatbuffer.read_ends(path) == [("input", "x", 0, [-1, 3]), ("output", "y", 9, [2])]
    with pytest.raises(TfindexError, match="cut off"):
        flatbuffer.read_operators(lite_file(path, 2001))
