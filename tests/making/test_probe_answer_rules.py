"""The probe's small decisions, and how its answer is read, with no TensorFlow."""

import json
from types import SimpleNamespace as Fake

from tfindex.making.extract.runtime import probe
from tfindex.making.extract.runtime.registries import read_registries


def test_an_answer_is_spelt_as_the_sources_spell_it():
    op = {
        "name": "A",
        "inputs": [{"name": "x", "dtype": None, "attr": "T", "count": "N", "ref": True}],
        "outputs": [{"name": "y", "dtype": "DT_HALF", "attr": "", "count": "", "ref": False}],
        "attrs": [
            {"name": "T", "type": "type", "default": "DT_FLOAT", "allowed": ["DT_FLOAT", "DT_HALF"]},
            {"name": "s", "type": "list(string)", "default": ["a", "b"], "allowed": None},
            {"name": "n", "type": "int", "default": 0, "allowed": None},
        ],
        "stateful": False,
        "deprecation": None,
    }
    kernel = {"op": "A", "device": "CPU", "label": "", "priority": 1, "host_memory": ["x"], "class": "AOp"}
    kernel["constraints"] = [["n", [2]], ["T", ["DT_FLOAT", "DT_HALF"]]]
    lite = {"TensorType": {"BOOL": 1, "FLOAT32": 0}}
    answer = {"git_version": "v", "ops": [op], "kernels": [kernel], "descriptors": "", "lite": lite}
    found = read_registries(json.dumps(answer).encode())
    assert (found.ops[0].inputs, found.ops[0].outputs) == ([("x", "Ref(N * T)")], [("y", "float16")])
    assert [attr[2:] for attr in found.ops[0].attrs] == [
        ("float32", ("float32", "float16")),
        ('["a", "b"]', ()),
        ("0", ()),
    ]
    constraints = (("T", ("float16", "float32"), True), ("n", ("2",), False))
    assert found.kernels[0][:7] == ("A", "CPU", constraints, None, 1, ("x",), "AOp")
    assert (found.lite_types, found.onednn) == (["FLOAT32", "BOOL"], "unknown")


def test_onednn_is_on_off_or_absent_by_what_is_rewritten(monkeypatch, tmp_path):
    same, rewritten, scratch = [{"op": "A", "becomes": "A"}], [{"op": "A", "becomes": "_MklA"}], tmp_path / "out"

    def asked(by_default, switched_on):
        def child(command, env):
            scratch.write_text(json.dumps(switched_on if env[probe.ONEDNN_SWITCH] == "1" else by_default))

        monkeypatch.setattr(probe, "Rewrites", lambda _: Fake(observed=lambda: by_default))
        monkeypatch.setattr(probe, "subprocess", Fake(check_call=child))
        return probe.RegistryDumper.onednn(None, str(scratch))

    assert asked(same + rewritten, None) == {"default": "on", "rewrites": same + rewritten}
    assert asked(same, rewritten) == {"default": "off", "rewrites": rewritten}
    assert asked(same, same) == asked([], None) == {"default": None, "rewrites": []}


def test_ops_with_a_plain_twin_are_tried_for_each_dtype_of_t():
    def kernel(op, label="", attr="T"):
        return Fake(op=op, label=label, constraint=[Fake(name=attr, allowed_values=Fake(list=Fake(type=[14, 1])))])

    kernels = [kernel("_MklNativeA"), kernel("_MklB", "QuantizedMklOp"), kernel("_MklC", attr="U"), kernel("D")]
    assert probe.Rewrites(Fake(tf=None, kernel_defs=lambda: kernels)).candidates() == [("A", 1), ("A", 14)]
    pool = Fake(name="MaxPool3D", attr=[Fake(name="ksize"), Fake(name="T")])
    assert probe.Rewrites.attrs_of(pool) == {"ksize": [1] * 5}
