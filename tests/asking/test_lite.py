import random
from collections import Counter

import pytest
from samples import write_files

import tfindex
from tfindex import TfindexError

LITE = {
    "tensorflow/lite/builtin_ops.h": "typedef enum { kTfLiteBuiltinAdd = 0, kTfLiteBuiltinFullyConnected = 9 } Op;",
    "tensorflow/lite/core/kernels/register.cc": """
        namespace tflite {
        TfLiteRegistration* Register_FULLY_CONNECTED();
        Resolver::Resolver() {
          AddBuiltin(BuiltinOperator_FULLY_CONNECTED, Register_FULLY_CONNECTED(), /* min_version */ 1, 3);
        }
        }
        """,
    "tensorflow/lite/kernels/fully_connected.cc": """
        namespace tflite {
        namespace fully_connected {
        TfLiteStatus Prepare(TfLiteContext* context) {
          TF_LITE_KERNEL_LOG(context, "The weights have %d rows too many.", rows);
        }
        template <int kind> TfLiteStatus Eval(TfLiteContext* context) {}
        }
        TfLiteRegistration* Register_FULLY_CONNECTED() {
          static TfLiteRegistration r = {nullptr, nullptr, fully_connected::Prepare, fully_connected::Eval<1>};
          return &r;
        }
        class FoldOp {};
        }
        """,
}


def converted(function, flex=False):
    import tensorflow as tf

    concrete = tf.function(function, autograph=False).get_concrete_function(tf.TensorSpec([2, 2]))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], tf.Module())
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, *[tf.lite.OpsSet.SELECT_TF_OPS] * flex]
    return converter.convert()


@pytest.fixture(scope="module")
def branching(tf):
    return converted(lambda x: tf.while_loop(lambda y: y[0, 0] < 9, lambda y: [tf.exp(y) + tf.math.erf(y)], [x]), True)


def test_every_subgraphs_ops_are_the_interpreters(tf, wheel, branching, tmp_path):
    from tensorflow.lite.tools import flatbuffer_utils

    (path := tmp_path / "我的 model.TFLITE").write_bytes(branching)
    needs = {need.op: need for need in wheel.model(path).ops}
    schema = flatbuffer_utils.convert_bytearray_to_object(branching)
    names = (flatbuffer_utils.opcode_to_name(schema, op.opcodeIndex) for g in schema.subgraphs for op in g.operators)
    assert Counter({"CUSTOM" if n.kind == "flex" else op: n.nodes for op, n in needs.items()}) == Counter(names)
    assert {op["op_name"] for op in tf.lite.Interpreter(model_content=branching)._get_ops_details()} <= needs.keys()
    assert (needs["FlexErf"].class_name.startswith("UnaryOp"), needs["EXP"].types) == (True, ["float32"])
    assert [op for op, _ in wheel.header([path], default_ops="").pairs] == ["Erf"]


def test_a_damaged_model_is_read_or_refused_in_one_message(wheel, branching, tmp_path):
    choose, refused = random.Random(5), 0
    for _ in range(400):
        data = bytearray(branching[: choose.choice([len(branching), choose.randrange(8, len(branching))])])
        for _ in range(choose.randrange(4)):
            data[choose.randrange(len(data))] = choose.choice([0, 0x7F, 0xFF])
        (path := tmp_path / "damaged.tflite").write_bytes(data)
        try:
            assert wheel.model(path).nodes < len(data)
        except TfindexError as error:
            refused += str(error).count("damaged.tflite") > 0
    assert refused > 100


@pytest.fixture
def with_lite(world):
    write_files(world.tree, LITE)
    world.build()
    with tfindex.open_index(world.db) as index:
        yield index


def test_an_op_leads_to_its_kernel_and_its_messages(with_lite):
    op = with_lite.query("FULLY_CONNECTED").lite_op
    assert (op.code, op.min_version, op.max_version, op.prepare.location.line, op.eval.location.line) == (9, 1, 3, 3, 6)
    assert list(
        with_lite.sql("SELECT name, code, min_version, max_version, line FROM lite_ops WHERE path NOT NULL").rows
    ) == [("FULLY_CONNECTED", 9, 1, 3, 4)]
    assert with_lite.explain("E/tflite  (  77): The weights have 3 rows too many.").sites[0].line == 4
    named = (
        "RuntimeError: tensorflow/lite/kernels/fully_connected.cc:99 a != b (1 != 2)Node number 6 failed to prepare."
    )
    assert with_lite.explain(named).sites[0].path.endswith("fully_connected.cc")
    namesakes = with_lite.query("FoldOp")
    assert (namesakes.definition.name, [other.name for other in namesakes.alternatives]) == (
        "FoldOp",
        ["tflite::FoldOp"],
    )


@pytest.mark.parametrize(("version", "status"), [(3, "ok"), (4, "too_new")])
def test_a_version_that_is_too_new(tf, with_lite, tmp_path, version, status):
    from tensorflow.lite.tools import flatbuffer_utils

    model = flatbuffer_utils.convert_bytearray_to_object(converted(lambda x: x @ tf.constant([[1.0, 2], [3, 4]])))
    model.operatorCodes[0].version = version
    (tmp_path / "m.tflite").write_bytes(flatbuffer_utils.convert_object_to_bytearray(model))
    assert [(need.op, need.status) for need in with_lite.model(tmp_path / "m.tflite").ops] == [
        ("FULLY_CONNECTED", status)
    ]
