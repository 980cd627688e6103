"""What the answers about ops, references, errors, traces and models show and leave out."""

from dataclasses import replace

from made_up_answers import at, kernel, made, shown, symbol

from tfindex.asking.query.answers import Answer, Determinism, Gradient, LiteOp, Op, OpRun, Rewrite, Support
from tfindex.asking.query.commands.call_path import Hop
from tfindex.asking.query.commands.listing import ListedOp, Listing
from tfindex.asking.query.commands.references import Callees, Caller, Callers, OpUser, Refs, Use
from tfindex.asking.query.explain.answers import Cause, Explanation, Site, Value
from tfindex.asking.query.model.answers import Need, Needs
from tfindex.asking.trace.running import Trace, Traced
from tfindex.common.grades import Grade
from tfindex.faces.render import brief, chain, explanation, models, references, rewrites, searching, symbols, traces

OP = made(Op, name="A", location=at(1))


def queried(everything=False, **given):
    return shown(chain.show_answer, Answer("q", True, None, **given), everything)


def test_a_verdict_has_its_word_and_its_doubt():
    for supported, grade, word in [
        (True, "known", "Yes"),
        (False, "likely", "No, likely"),
        (None, "unknown", "Unknown"),
    ]:
        support = Support("CPU", None, supported, "why", ["cast"], certainty=Grade(grade))
        assert queried(op=OP, support=support)[:2] == [f"{word}: why.", "would work cast"]


def test_a_public_name_is_brief_unless_more_is_asked_for():
    public = {"definition": symbol("tf.a"), "op": OP}
    assert queried(**public)[-1] == "More: tfindex doc tf.a, tfindex query A"
    assert "Kernels" in queried(True, **public)
    assert "Kernels" in queried(support=made(Support), **public)
    assert "Kernels" in queried(definition=symbol("inner.a"), op=OP)
    runs = [OpRun(name, name == "b", []) for name in "abcdefghij"]
    assert "may run a b? c d e f g h i (? marks a guess)" in queried(definition=symbol("f"), ops_run=runs[:9])
    assert "may run a b? c d e f g h (? marks a guess) (5 more: --all)" in queried(
        definition=symbol("f"), ops_run=runs, other_ops=3
    )


def test_kernels_carry_their_marks_and_only_the_first_few_are_shown():
    def kernels(*groups, **given):
        lines = queried(op=replace(OP, kernels=list(groups), **given))
        return lines[lines.index("Kernels") + 1 : lines.index("Gradient")]

    assert kernels(kernel(in_runtime=False, guard="ROCM"))[0] == "CPU any dtype (not in this installation) (#if ROCM)"
    assert (
        kernels(kernel("GPU", in_runtime=True, guard="CUDA", on_host=True))[0]
        == "GPU any dtype (all in host memory: it computes on the CPU)"
    )
    assert kernels(*(kernel(dtypes=[name], registered=[at(2)]) for name in "abcdef")) == [
        *["CPU a", "K", "registered a.cc:2", "CPU b", "K", "registered a.cc:2"],
        *["CPU c", "K a.cc:2", "CPU d", "K a.cc:2", "CPU e f (2 more classes: --all)"],
    ]
    assert kernels(unimplemented=["a"], disallowed=["b"]) == [
        "These fail on every device, because no kernel supports them: a",
        "These fail, because the op rejects them: b",
    ]


def test_a_brief_answer_tells_the_kinds_of_gradient_apart():
    for gradient, said in [
        (made(Gradient, language="python", function="g", location=at(2)), "g a.cc:2"),
        (made(Gradient, language="python", function="g", gives_none=True), "this op gives None, by g"),
        (made(Gradient, language="python"), "this op is declared not differentiable"),
        (made(Gradient, language="cpp", function="g"), "this op has no gradient"),
    ]:
        op = replace(OP, gradients=[gradient], kernels=[kernel("GPU", "K<T>"), kernel("DEFAULT")])
        assert shown(brief.show_op_in_brief, made(Answer, differentiable=False), op) == [
            "op A a.cc:1",
            "GPU K",
            f"gradient {said}",
        ]
    assert [shown(brief.show_example, "\n".join("x" * lines))[9:] for lines in (9, 10)] == [["x"], ["x", "..."]]


def test_onednn_is_named_with_the_switch_that_leads_to_each_kernel():
    for given, note, dtypes in [
        ({"runs_as": "M", "condition": "c"}, "as M, because oneDNN is enabled on this machine, if c", ["any dtype"]),
        ({"runs_as": "M", "runs_here": False}, "as M, with oneDNN on, by TF_ENABLE_ONEDNN_OPTS=1", ["any dtype"]),
        ({"replaced_for": ["a"], "dtypes": ["a", "b"]}, "also a with TF_ENABLE_ONEDNN_OPTS=0", ["b"]),
        ({"replaced_for": ["a"], "runs_here": False}, "with TF_ENABLE_ONEDNN_OPTS=0", ["a"]),
        ({"replaced_for": ["a"]}, "also a with TF_ENABLE_ONEDNN_OPTS=0", ["any other dtype"]),
    ]:
        assert (rewrites.onednn_note(OP, kernel(**given)), rewrites.dtypes_shown(kernel(**given))) == (note, dtypes)


def test_fusions_conversions_and_determinism_in_words():
    fusion = made(Rewrite, ops=["A", "B", "BV2", "CV2", "D", "E"], becomes=["F"])
    assert rewrites.fusions_in_words([fusion]) == "inside tf.function, with B, CV2, D, E into F"
    assert rewrites.fusions_in_words([fusion] * 2) == "inside tf.function, with B, CV2, D, ... into F; 1 more: --all"
    assert rewrites.listed(["a", "b"], 2) == "a, b"
    rules = [
        made(Rewrite, becomes=list(names), condition=c)
        for names, c in [("a", "c"), ("a", None), ("ab", "c"), ("", None)]
    ]
    assert list(map(rewrites.conversion_in_words, rewrites.distinct_conversions(replace(OP, lite=rules)))) == [
        "a",
        "lowered to a, b, if c",
        "the converter removes this op",
    ]
    assert [rewrites.flex_in_words(replace(OP, flex=flex)) for flex in (True, False, None)] == [
        "on the Flex delegate's allow-list",
        "not on the Flex delegate's allow-list",
        None,
    ]
    assert "likely needs the Flex" in rewrites.flex_in_words(replace(OP, flex=True, lite=[]))
    assert rewrites.flex_in_words(replace(OP, flex=True, lite=rules)) is None
    effects = [
        made(Determinism, device=d, effect=e) for d, e in [("CPU", "refuses"), ("GPU", "refuses"), ("GPU", "changes")]
    ]
    assert list(map(rewrites.determinism_in_words, rewrites.devices_merged(effects))) == [
        "raises an error on CPU and GPU",
        "takes another path on GPU",
    ]


def test_signatures_versions_and_devices_in_words():
    forms = [symbols.call_form(symbol("tf.b", signature=s)) for s in ("a(self, x)", "a(cls)", "a(selfish)")]
    assert forms == ["b(x)", "b()", "b(selfish)"]
    assert [symbols.versions_of(made(LiteOp, min_version=1, max_version=most)) for most in (1, 3, None)] == [
        "1",
        "1 to 3",
        None,
    ]
    listing = Listing("", True, ops=[ListedOp("A", "c", "s", ["CPU", "GPU"], "t", ["XLA"], ["GPU"])])
    assert shown(searching.show_listing, listing, "csv") == [
        "name,category,signature,devices,summary",
        "A,c,s,CPU GPU(host) XLA?,t",
    ]


def test_references_are_counted_and_guesses_are_marked():
    op = symbol("A", kind="op")
    runners = [OpUser("main", 1, False, at(2)), OpUser("other", 2, True, at(3))]
    lines = shown(
        references.show_callers, Callers("A", definition=op, runners=runners, callers=[Caller("c", at(4))] * 22), False
    )
    assert lines[1:-1] == [
        *["Is the main op of (1)", "main a.cc:2", "May also be run by (1)", "other? a.cc:3"],
        *["Its generated Python function is called by (22)", *["c a.cc:4"] * 20, "and 2 more: --all"],
    ]
    uses = [
        Use(at(2), 1, "call", "tensorflow::f", False),
        Use(at(3), 1, "call", None, True),
        Use(at(4, "b"), 1, "call", None, True),
    ]
    lines = shown(references.show_refs, Refs("A", definition=op, uses=uses, unresolved=1), False)
    assert lines[1:-1] == [
        "Called (3 in 2 files, 1 of them likely)",
        "a.cc:2 ? in f",
        "a.cc:3",
        "b:4",
        references.UNCERTAIN,
    ]
    assert lines[-1].startswith("1 more use of this name is unresolved")
    hops = [Hop(op, "start", None, Grade.KNOWN), Hop(symbol("g", 5), "override", at(2), Grade.LIKELY)]
    assert shown(references.show_callees, Callees("A", definition=op, chain=hops), False)[1:-1] == [
        "Call path (1 hop)",
        "A a.cc:1",
        "may run g a.cc:5 (from line 2)",
        references.LIKELY_HOPS["override"],
    ]


def test_an_explanation_shows_the_code_only_if_there_is_no_cure_or_all_is_asked_for():
    site = Site(
        "a.cc", 11, "a.cc", 11, "a::B::c", "ok", None, "exact", [Value("n", "v" * 101)], 10, "\n".join("abcdefg"), True
    )
    cause = made(Cause, problem="Bad.", cure="Mend.", certainty=Grade.LIKELY, commands=["do"])

    def said(everything=False, sites=(site, site), **given):
        return shown(
            explanation.show_explanation, Explanation(True, "key", list(sites), exception="E", **given), everything
        )[1:]

    cured, place = ["E: key", "Likely: Bad.", "What to do", "Mend.", "do"], ["Raised at", "a.cc:11 in B::c"]
    assert said(causes=[cause]) == cured + place
    assert said(causes=[cause], sites=[replace(site, match="text")]) == cured
    assert said() == ["E: key", "tfindex does not know the cause.", *place, "> 11 b", "12 c", "13 d", "14 e", "15 f"]
    assert said(True)[-4:] == ["16 g", "requires ok", f"where n = {'v' * 100}...", "or at a.cc:11 in B::c"]
    assert explanation.title_of(replace(site, certain=False, url="u", is_log_line=True)) == "Likely logged in"


def test_a_trace_adds_up_counts_and_hides_plumbing():
    add = Traced("Add", 2, ["half"], "CPU", "", "a.py:3", None, None, None, True, "[2,3]")
    ops = [add, add, replace(add, op="Mul", runs_as="M", certain=False), replace(add, op="Const", is_plumbing=True)]
    lines = shown(traces.show_trace, made(Trace, ops=ops, traced_functions={"f": 1, "g": 2}), "table")
    assert lines[:-1] == ["a.py:3", "4 Add half [2,3]", "2? M half [2,3] for Mul", "Traced g 2 times, f 1 time"]
    assert lines[-1].startswith("2 kinds of op ran. An op marked ?")
    assert shown(traces.show_trace, made(Trace, ops=ops), "table", True)[1:4] == [
        "4 Add half CPU",
        "2? M half CPU for Mul",
        "2 Const half CPU",
    ]
    crowded = [replace(add, op=name, shapes=f"[{size}]") for size, name in enumerate(["MatMul", *"abcdefg"], 1)]
    lines = shown(traces.show_trace, made(Trace, ops=[*crowded, replace(add, user_line=None)]), "table")
    assert [line.split()[1] for line in lines[1:7]] == ["MatMul", *"cdefg"]
    assert lines[6].endswith("and 2 more")


def test_a_models_ops_are_sorted_by_what_happens_to_them():
    fine = Need("A", 3, "GPU", "", "K", at(1), None)
    ops = [fine, replace(fine, op="S", part="saver", device="CPU")]
    troubles = [
        replace(fine, op="B", outcome="fails", reason="no"),
        replace(fine, op="C", outcome="falls_back", reason="so"),
    ]
    start = ["op nodes device kernel location", "A 3 GPU K a.cc:1", "Only for saving and loading, on the CPU", "S"]
    assert shown(models.show_needs, Needs({"m": "graph"}, 6, ops, [], []), "table") == [
        "m (graph): 6 nodes, 2 ops",
        *start,
        "Every node that the model runs has a kernel on GPU.",
    ]
    assert shown(models.show_needs, Needs({"m": "graph"}, 6, ops + troubles, [], [], "fails"), "table")[1:] == [
        *start,
        "Falls back to the CPU (by soft placement, which TensorFlow 2 has on)",
        *["C (3 nodes) so", "Cannot run", "B (3 nodes) no"],
    ]
