import json
import random
import textwrap

import pytest
from samples import advice_of

from tfindex.asking.query.explain.matching import Matcher
from tfindex.asking.query.explain.paste import message_of

MESSAGE = "Ingredients differ in size: [2,3] vs. [4]"
NODE = "{{function_node __wrapped__Blend_device_/job:a/device:CPU:0}}"
EAGER = f"tensorflow.errors.InvalidArgumentError: {NODE} {MESSAGE} [Op:Blend] name: "
TRACEBACK = f'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n    tf.blend(a, b)\n{EAGER}\n'


def first_site(index, text):
    site = index.explain(text).sites[0]
    return f"{site.path.rpartition('/')[2]}:{site.line}"


def test_the_site_its_condition_its_values_and_its_op(small):
    answer = small.explain(EAGER)
    site = answer.sites[0]
    assert (site.condition, [(v.expression, v.value) for v in site.values]) == (
        "a.size() == b.size()",
        [("a.size()", "[2,3]"), ("b.size()", "[4]")],
    )
    assert "OP_REQUIRES" in site.code
    assert (answer.ops[0].name, answer.ops[0].python[0]) == ("Blend", "tf.math.blend")


@pytest.mark.parametrize(
    ("text", "site"),
    [
        (TRACEBACK, "blend_op.h:10"),
        (TRACEBACK + "Exception ignored in: <f>\n" + "  frame\n" * 99 + "TypeError: not callable", "blend_op.h:10"),
        (TRACEBACK.replace("\n", "\r\n").replace("Ingr", "\x1b[0;31mIngr"), "blend_op.h:10"),
        ("\n".join(textwrap.wrap(EAGER, 45)), "blend_op.h:10"),
        (
            "Epoch 1/9\nValueError: an earlier one\n" + "1/9 [===] loss: 0.1\b\b\r" * 9000 + TRACEBACK + "Done\n",
            "blend_op.h:10",
        ),
        (
            TRACEBACK
            + "\nDuring handling of the above exception, another exception occurred:\n\nRuntimeError: gave up",
            "blend_op.h:10",
        ),
        (f"W op_kernel.cc:1] OP_REQUIRES failed at blend_op.h:12 : INVALID_ARGUMENT: {MESSAGE}", "blend_op.h:10"),
        (
            f"ValueError: {MESSAGE} for '{{{{node m}}}} = Blend[T=DT_FLOAT](a, b)' with input shapes: [2,3], [4].",
            "math_ops.cc:9",
        ),
        (f"ValueError: {MESSAGE} for 'm' (op: 'Blend') with input shapes: [2,3], [4].", "math_ops.cc:9"),
        ("ValueError: The weight of a blend cannot be negative, but it is -1.", "blend_ops.py:12"),
        ("ValueError: The weight of a blend must not be negative, but it is -1.", "blend_ops.py:12"),
    ],
    ids=range(11),
)
def test_pastes(small, text, site):
    assert first_site(small, text) == site


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_files_in_any_encoding(small, run, tmp_path, encoding):
    (tmp_path / "log").write_text(TRACEBACK, encoding=encoding)
    site = json.loads(run("explain", "--file", tmp_path / "log", "--json").stdout)["sites"][0]
    assert (site["path"], site["line"]) == ("tensorflow/core/kernels/blend_op.h", 10)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("NotFoundError: Could not find device for node: {{node Blend}} = Blend[T=DT_UINT8]", "tf.cast(x, tf.float32)"),
        ("No registered 'Fold' OpKernel for XLA_CPU_JIT devices compatible with node", "jit_compile=False"),
        ("LookupError: No gradient defined for operation 'x' (op type: Sift)", "Sift has no gradient"),
        ("LookupError: gradient registry has no entry for: Sift\nmore of the log", "Sift has no gradient"),
        ("Value for attr 'T' of int8 is not in the list of allowed values [Op:Blend]", "not allow int8 for a"),
        ("NotFoundError: Op type not registered 'Blender' in binary running on h.", "does not load the op Blender"),
        ("NotFoundError: Op type not registered 'Blend' in binary running on h.", "9.1.0 has Blend"),
        ("AttributeError: module 'tensorflow' has no attribute 'mix'", "tf.math.blend"),
        ("ModuleNotFoundError: No module named 'tensorflow.contrib'", "removed in TensorFlow 2.0"),
    ],
)
def test_families(small, run, text, said):
    result = run("explain", text)
    assert (result.returncode, said in result.stdout) == (0, True)


@pytest.mark.parametrize(
    "text",
    [
        "ValueError: arrays differ in size: 2 vs. 3",
        f'  File "/x/site-packages/torch/a.py", line 1, in f\nValueError: {MESSAGE}',
        "AttributeError: module 'tensorflow_hub' has no attribute 'KerasLayer'",
        "!!!",
    ],
)
def test_no_match_is_said(small, run, text):
    result = run("explain", text)
    assert (result.returncode, "tfindex" in result.stdout and "What to do" not in result.stdout) == (1, True)


def test_random_values_are_read_back_from_a_wrapped_message():
    rng = random.Random(7)
    for _ in range(300):
        words = rng.sample(["Expected", "rank", "but", "found", "for", "input", "shape", "axis"], 4)
        values = [str([rng.randrange(99) for _ in range(rng.randrange(3))]).replace(" ", "") for _ in range(3)]
        template = [f"{words[0]} {words[1]} ", "a", ", ", "b", f" {words[2]}: ", "c", f" {words[3]}."]
        text = "".join(values[i // 2] if i % 2 else part for i, part in enumerate(template))
        cut = rng.randrange(len(text))
        fit = Matcher(message_of(f"{text[:cut]}\n{text[cut:]}")).fit(template)
        assert fit.exact
        assert [value.value.replace(" ", "") for value in fit.values] == values


def test_random_scraps_of_errors_never_raise(small):
    rng = random.Random(8)
    scraps = [
        *TRACEBACK.split(" "),
        "\n",
        "{{node ",
        "[[",
        "Error:",
        "OP_REQUIRES failed at blend_op.h:",
        "99999999999999999999",
        "'",
        '"',
        "\0",
    ]
    for _ in range(400):
        answer = small.explain("x" + " ".join(rng.choices(scraps, k=rng.randint(1, 15))))
        assert answer.found == bool(answer.sites or advice_of(answer))
