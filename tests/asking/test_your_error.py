"""`explain` starts at the user's line, and its advice rests on what the paste shows."""

import random
from contextlib import suppress

import pytest
from samples import advice_of, write_files

from tfindex.asking.query.explain.paste import errors_in
from tfindex.asking.query.explain.your_code import your_code

LIBRARY = '  File "/env/lib/python3.11/site-packages/keras/src/a.py", line 9, in f\n    raise e\n'
FIT = f'Traceback (most recent call last):\n  File "train.py", line 30, in <module>\n    model.fit(x)\n{LIBRARY}'
FORMS = {
    "plain": (f'{FIT}  File "net.py", line 7, in call\n    y = f(x)\n{LIBRARY}ValueError: no', "net.py"),
    "windows": ('  File "C:\\我的\\net.py", line 7, in f\r\n    y = f(x)\r\nValueError: no', "C:\\我的\\net.py"),
    "user code": (
        f'{FIT}ValueError: in user code:\n\n    File "net.py", line 7, in f  *\n        y = f(x)\n',
        "net.py",
    ),
    "old user code": (f"{FIT}ValueError: in user code:\n\n    net.py:7 f  *\n        y = f(x)\n", "net.py"),
    "graph": (
        f"{FIT}InvalidArgumentError: Graph execution error:\n\nDetected at node m defined at (most recent call last):\n"
        '  File "train.py", line 30, in <module>\n  File "net.py", line 7, in call\n    y = f(x)\n\nIncompatible',
        "net.py",
    ),
    "ipython": ("Cell In[3], line 7\n      6 x = 1\n----> 7 y = f(x)\n\nValueError: no", "In[3]"),
    "colab": ("<ipython-input-3-ab> in <cell line: 7>()\n----> 7 y = f(x)\n\nValueError: no", "<ipython-input-3-ab>"),
    "colab's link": ("[<in-3>](https://localhost:8080/#) in <module>\n----> 7 y = f(x)\n\nValueError: no", "<in-3>"),
}


def traceback_of(path, line, message, function="<module>"):
    return f'Traceback (most recent call last):\n  File "{path}", line 1, in {function}\n    {line}\n{message}'


@pytest.mark.parametrize("form", FORMS)
def test_the_users_line_in_each_form_of_traceback(small, run, form):
    paste, path = FORMS[form]
    found = small.explain(paste).your_code
    assert (found.path, found.line, found.code) == (path, 7, "y = f(x)")
    assert f"{path}:7" in "".join(run("explain", paste).stdout.splitlines()[:2])


def test_scraps_of_frames_give_a_line_of_the_paste_or_none():
    pieces = [line for paste, _ in FORMS.values() for line in paste.split("\n")]
    choose = random.Random(5)
    for _ in range(1000):
        paste = "\n".join(choose.choices(pieces, k=6))
        found = your_code(next(errors_in(paste)))
        assert found is None or (found.path in paste and "site-packages" not in found.path)


@pytest.mark.parametrize(
    ("line", "message", "said", "unsaid"),
    [
        (
            "v.assign(x)",
            "ValueError: Cannot assign value to variable 'v': Shape mismatch.The variable shape (2,), and the assigned "
            "value shape (3,) are incompatible.",
            "cannot change its shape",
            "The saved value",
        ),
        (
            "tf.squeeze(x, 1)",
            "InvalidArgumentError: Can not squeeze dim[1], expected a dimension of 1, got 3 [Op:Squeeze]",
            "only an axis of size 1",
            "The labels have",
        ),
        (
            "tf.matmul(a, b)",
            "ValueError: Dimensions must be equal, but are 3 and 2 for '{{node MatMul}} = MatMul[T=DT_FLOAT](a, b)' "
            "with input shapes: [2,3], [2,3].",
            "transpose_b=True",
            "broadcast",
        ),
        (
            "model.fit(x, y)",
            "ValueError: Arguments `target` and `output` must have the same rank (ndim). Received: "
            "target.shape=(None,), output.shape=(None, 10)",
            "sparse_categorical_crossentropy",
            "Flatten",
        ),
        (
            "embedding(ids)",
            "InvalidArgumentError: indices[0,1] = 50 is not in [0, 20) [Op:GatherV2]",
            "at least 51",
            "negative",
        ),
        (
            "a + b",
            "InvalidArgumentError: cannot compute AddV2 as input #1(zero-based) was expected to be a int32 tensor but "
            "is a float tensor [Op:AddV2]",
            "Cast the int32 operand",
            "float32 operand",
        ),
        (
            "x = pool(x)",
            "ValueError: Computed output size would be zero or negative. Received: `inputs.shape=[None 1 1 16]`\n"
            "  • inputs=<KerasTensor shape=(None, 1, 1, 16), dtype=float32>",
            "(None, 1, 1, 16)",
            "(None,)",
        ),
        (
            'x = BatchNormalization(x)\n  File "C:\\keras\\src\\layers\\norm.py", line 183, in __init__',
            "ValueError: A KerasTensor is symbolic: it's a placeholder for a shape an a dtype.",
            "Layer(...)(x)",
            "keras.ops",
        ),
        (
            "m = Sequential(a, b, c)",
            "ValueError: Argument `name` must be a string and cannot contain character `/`. Received: "
            "name=<Dense name=d> (of type <class 'keras.src.layers.core.dense.Dense'>)",
            "one list",
            '"_"',
        ),
        (
            'm.fit(x, y)\n  File "keras/src/trainers/compile_utils.py", line 591, in _call_loss\n    tuple(y_p.shape)',
            "AttributeError: 'NoneType' object has no attribute 'shape'",
            "end with `return`",
            "was never imported",
        ),
        (
            "m.fit(x, y)",
            "ValueError: y_true and y_pred have different structures.\ny_true: *\ny_pred: {'a': '*', 'b': '*'}",
            "for each output",
            "its name",
        ),
        (
            "m.fit(x, y)",
            "ValueError: Error when checking input: expected a to have 5 dimensions, but got array with shape (24, 1)",
            "3 are missing",
            "x[None]",
        ),
        (
            "m.fit(x, y)",
            "ValueError: Error when checking target: expected a to have shape (None, 9) but got array with shape "
            "(54, 1)",
            "If the labels are",
            "this loss needs",
        ),
        (
            "load_model(path)",
            "ValueError: File not found: filepath=a.keras. Please ensure the file is an accessible `.keras` zip file.",
            "No file has that path",
            "saved_model.pb",
        ),
        (
            "keras.Model().fit(np.array(x), np.array(y), validation_size=0.2)",
            "TypeError: TensorFlowTrainer.fit() got an unexpected keyword argument 'validation_size'",
            "validation_split",
            "array accepts",
        ),
        (
            'keras.layers.Dense(3, regularizer="l2")',
            "ValueError: Unrecognized keyword arguments passed to Dense: {'regularizer': 'l2'}",
            "kernel_regularizer",
            "Remove it",
        ),
        (
            "a * b",
            "InvalidArgumentError: cannot compute Mul as input #1(zero-based) was expected to be a half tensor but "
            "is a int32 tensor [Op:Mul]",
            "tf.float32",
            "tf.float16",
        ),
        (
            "tf.sqrt(x)",
            "InvalidArgumentError: Value for attr 'T' of string is not in the list of allowed values: float [Op:Sqrt]",
            "to_number",
            "tf.cast",
        ),
        (
            "tf.app.run(argv=[])",
            "TypeError: run() got an unexpected keyword argument 'argv'",
            "tf.app.run accepts",
            "Remove it",
        ),
        (
            'm(x)\n  File "/e/site-packages/keras/a.py", line 1, in f',
            "TypeError: rnn() got an unexpected keyword argument 'mask'",
            "versions are not compatible",
            "Remove it",
        ),
        ("K.tf.abs(x)", "AttributeError: module 'keras.backend' has no attribute 'tf'", "as tf", "keras.ops"),
        ("print(d['k'])", "KeyError: 'k'\nWARNING:tensorflow:Value in checkpoint could not be found in", "", "partial"),
    ],
)
def test_advice_follows_from_the_values_and_the_frames(wheel, line, message, said, unsaid):
    paste = traceback_of("a.py", line, message)
    advice = " ".join(advice_of(wheel.explain(paste)))
    assert (said in advice, unsaid in advice) == (True, False), advice


def test_with_a_wheel_alone_a_message_of_cpp_is_not_blamed_on_another_library(wheel, run):
    shown = run("explain", "InvalidArgumentError: Some words of a kernel [Op:Cholesky]").stdout
    assert ("--download-source" in shown, "another library" in shown) == (True, False)


@pytest.mark.parametrize(
    ("line", "message", "said"),
    [
        (
            "f(x)",
            "ValueError: cannot compute A as input #0(zero-based) "
            "was expected to be a uint8 tensor but is a float tensor",
            "tf.uint8",
        ),
        ("f(x)", "TypeError: Failed to convert elements of (None, 8) to Tensor.", "tf.shape(x)[0]"),
        ("x[n]", "TypeError: Only integers and scalar tensors are valid indices, got 80.0", "int()"),
        ("f(x)", "InvalidArgumentError: input must have at least k columns. Had 3, needed 5", "3 or less"),
        ("f(x)", "ValueError: slice index 0 of dimension 0 out of bounds.", "no elements"),
        (
            "ds.shuffle()",
            "TypeError: DatasetV2.shuffle() missing 1 required positional argument: 'buffer_size'",
            "Pass buffer_size",
        ),
        (
            "f(x)",
            "InvalidArgumentError: Shapes of all inputs must match: values[0].shape = [2,3] != values[1].shape = [4,3]",
            "tf.concat",
        ),
        (
            "m.fit(x, y)",
            "ValueError: Input 0 of layer a is incompatible with the layer: expected axis -3 of input shape to have "
            "value 1 but received input with shape [None, 28, 28, 1]",
            "channels_first",
        ),
        ("ds.shape", "AttributeError: '_BatchDataset' object has no attribute 'shape'", "element_spec"),
        ("from keras.models import Model", "ImportError: No module named keras.models", "pip install"),
        ("tf.abs(x)", "NameError: name 'tf' is not defined", "import tensorflow as tf"),
        ("h.history[k]", "KeyError: 'val_loss'", "validation_data"),
        (
            "load(p)",
            "TypeError: A could not be deserialized properly.\n\nException encountered: "
            "A.__init__() got an unexpected keyword argument 'name'",
            "**kwargs",
        ),
    ],
)
def test_the_cure_of_a_kind_of_error(wheel, line, message, said):
    paste = traceback_of("a.py", line, message)
    assert said in " ".join(advice_of(wheel.explain(paste)))


@pytest.mark.parametrize(
    ("frame", "message", "said", "unsaid"),
    [
        (
            "a.py|x.eval()",
            "ValueError: Cannot evaluate tensor using `eval()`: No default session is registered.",
            "sess.run",
            "numpy",
        ),
        (
            "a.py|m.fit(x)",
            "ValueError: Error when checking target: expected d to have shape (1,) but got array with shape (3,)",
            "3 units",
            "the labels are one-hot, but",
        ),
        (
            "keras/src/a.py|import b",
            "ImportError: cannot import name 'deserialize' from 'keras.src.optimizers'",
            "are not compatible",
            "is meant",
        ),
        (
            "tensorflow/a.py|import b",
            "ModuleNotFoundError: No module named 'tensorflow.python.platform'",
            "are not compatible",
            "public",
        ),
        (
            "tensorflow/python/util/module_wrapper.py|raise",
            "AttributeError: module 'tensorflow._api.v2.train' has no attribute 'Saver'",
            "compat.v1",
            "are not compatible",
        ),
        (
            "a.py|from keras.utils import np_utils",
            "ImportError: cannot import name 'np_utils'",
            "to_categorical",
            "are not compatible",
        ),
        ("keras/callbacks.py|self.filepath.format(**logs)", "KeyError: 'val_acc'", "ModelCheckpoint", "history"),
        (
            "a.py|m(x)",
            "InternalError: cudaGetDevice() failed. Status: cudaGetErrorString symbol not found.",
            "the exact CUDA version",
            "driver",
        ),
        (
            "a.py|m.compile(Adam)",
            "ValueError: Could not interpret optimizer identifier: <class 'keras.Adam'>",
            "Add ()",
            "mixed",
        ),
        (
            "a.py|tf.concat(1, xs)",
            "TypeError: Expected int32, got list containing Tensors of type '_Message' instead.",
            "tf.concat([a, b], 1)",
            "float",
        ),
        (
            "a.py|m.predict(x)",
            "ValueError: expected conv_input to have 4 dimensions, but got array with shape (5, 8, 8)",
            "axis is missing",
            "Flatten",
        ),
        (
            "a.py|m.load(p)",
            "ValueError: Layer #1, weight w has shape (4, 2), but the saved weight has shape (4, 9).",
            "saved with",
            "cannot change its shape",
        ),
        (
            "keras/a.py|f(m)",
            "AttributeError: 'Sequential' object has no attribute '_is_compiled'",
            "is private",
            "has no _is",
        ),
    ],
)
def test_a_message_with_several_causes_gets_the_one_that_the_paste_shows(wheel, frame, message, said, unsaid):
    path, line = frame.split("|")
    path = f"/env/site-packages/{path}" if "/" in path else path
    paste = traceback_of(path, line, message, function="f")
    advice = " ".join(advice_of(wheel.explain(paste)))
    assert (said in advice, unsaid in advice) == (True, False), advice


@pytest.mark.parametrize(
    ("message", "said", "unsaid"),
    [
        (
            "from keras.models import Sequential, Graph\nImportError: cannot import name Graph",
            "no keras.models.Graph",
            "Seq",
        ),
        ("----> 4 tf = K.tf\nAttributeError: 'module' object has no attribute 'tf'", "keras.backend.tf", "K.tf"),
        ("KeyError: u'BatchMatMulV2'", "older version, or a build with fewer ops", "another library"),
        ("Data cardinality is ambiguous: x sizes: 16, 16, 1, 16 y sizes: 16", "16 and 1 samples", "np.array"),
        (
            "lhs shape= [5] rhs shape= [9] [[Node: save/Assign_4 = Assign(a, save/RestoreV2_4)]]",
            "var_list",
            "cannot change its",
        ),
        (
            "Shape must be rank 2 but is rank 1 for 'a/sampled_softmax_loss/S' (op: 'LogUniformCandidateSampler')",
            "by keyword",
            "expand_dims",
        ),
        ("ValueError: Unknown layer: Merge", "in Keras 1.2 to 2.1", "register_keras"),
        ("ModuleNotFoundError: No module named 'tensorflow_federated'", "install tensorflow-federated", "Rename"),
        ("`OutOfRangeError: FIFOQueue 'a' is closed and has insufficient elements`", "queue was closed", "went on"),
        ("InvalidArgumentError: indices[10] = 10 is not in [0, 0)", "an empty tensor", "below 0"),
        ("NotFoundError: Key conv/bias not found in checkpoint", "is not in the checkpoint", "does not exist"),
        (
            "Cannot feed value of shape (2, 8, 8, 1) for Tensor 'x', which has shape (?, 8, 8, 3)",
            "tf.image.",
            "np.image",
        ),
        (
            "AttributeError: 'builtin_function_or_method' object has no attribute '_tf_api_names'",
            "numpy<2.6",
            "private",
        ),
        ("ModuleNotFoundError: No module named 'keras.engine'", "pip install tensorflow==2.12", "one of those"),
        ("AttributeError: 'SymbolicTensor' object has no attribute 'split'", "tf.strings.split", "tf.split"),
        ("AttributeError: 'SymbolicTensor' object has no attribute 'sum'", "tf.reduce_sum", "numpy"),
        ("ValueError: Unknown layer: 'TFOpLambda'. Please ensure", "tf_keras", "2.12"),
        ("expected shape=(60000, 28, 28), found shape=(32, 28, 28)", "the shape (28, 28)", "None first"),
        ("expected shape=(None, 32), found shape=(32, 10)", "the shape (10,)", "Transpose"),
        ("AttributeError: 'Adam' object has no attribute 'build'", "compile=False", "Upgrade"),
        ("Module 'tensorflow' has no attribute `'get_default_graph", "no tf.get_default_graph", "damaged"),
        ("AttributeError: module 'tensorflow.python.ops.nn' has no attribute 'seq2seq'", "legacy_seq2seq", "private"),
        ("AttributeError: module 'tensorflow' has no attribute 'python'", "private part", "and later"),
        ("NameError: name 'Dense' is not defined", "from tensorflow.keras.layers import Dense", "Rename"),
        ("ModuleNotFoundError: No module named 'tensorflow_hub'", "tensorflow-hub==", "does not know TensorFlow"),
        ("ModuleNotFoundError: No module named 'keras.wrappers'", "scikeras", "upgrade Keras"),
        ("ImportError: cannot import name 'Adam' from 'keras.optimizers'", "tensorflow.keras.optimizers", "damaged"),
        ("AttributeError: module tensorflow has no attribute random_normal", "tf.random.normal", "one of those"),
        ("AttributeError: 'EagerTensor' object has no attribute 'sum'", "tf.reduce_sum", "Upgrade"),
        ("AttributeError: 'Interpreter' object has no attribute 'get_signature_runner'", "2.5 or later", "private"),
        ("AttributeError: 'Dense' object has no attribute 'kernel'", "not built", "Upgrade"),
        ("AttributeError: 'Conv2D' object has no attribute 'shape'", "Conv2D(...)(x)", "has no shape"),
        ("tensorflow 2.15.0 requires keras<2.16,>=2.15.0, but you have keras 3.0.5", '"keras<2.16,>=2.15.0"', "3.0.5"),
        (
            "A nonpersistent GradientTape can only be used to compute one set of gradients (or jacobians)",
            "persistent=True",
            "Pass",
        ),
        (
            "ValueError: Tried to convert 'shape' to a tensor and failed. Error: None values not supported.",
            "-1",
            "tape",
        ),
        ("ValueError: Cannot feed value of shape (0,) for Tensor 'x:0', which has shape '(?, 5)'", "empty", "Give"),
        ("ValueError: Cannot feed value of shape (6, 5) for Tensor 'x:0', which has shape '(8, 5)'", "of 8", "(5,)"),
        (
            "ValueError: Cannot feed value of shape (6, 4) for Tensor 'x:0', which has shape '(?, 5)'",
            "(None, 4)",
            "4,)",
        ),
        (
            "ValueError: Cannot feed value of shape (1, 8, 8) for Tensor 'x', which has shape (?, 8, 8, 3)",
            "RGB",
            "Give",
        ),
        ("InvalidArgumentError: Value for attr 'T' of int32 is not in the list of allowed values: float", "(x,", "(T,"),
    ],
)
def test_a_bare_message_gets_its_own_cure(wheel, message, said, unsaid):
    advice = " ".join(advice_of(wheel.explain(message)))
    assert (said in advice, unsaid in advice) == (True, False), advice


@pytest.mark.parametrize(
    ("path", "line", "message", "said"),
    [
        ("keras.py", "from keras.datasets import mnist", "ImportError: No module named datasets", "your file keras.py"),
        (
            "keras.py",
            "tf.placeholder(x)",
            "AttributeError: module 'tensorflow' has no attribute 'placeholder'",
            "no tf.p",
        ),
        ("a.py", "tf.keras.models.load_model(p)", "NameError: name 'tf' is not defined", "tf was never"),
        (
            "a.py",
            "tf.app.run()",
            "AttributeError: 'module' object has no attribute 'app'",
            "tf.app.run is in TensorFlow 0.12 to 1.15",
        ),
        (
            "/env/site-packages/mlp/a.py",
            "from keras.regularizers import l1l2",
            "ImportError: cannot import name l1l2",
            "the package mlp",
        ),
        ("a.py", "y.numpy()", "AttributeError: 'Tensor' object has no attribute 'numpy'", "eager execution is off"),
        (
            "/env/site-packages/mrcnn/model.py",
            "import keras.engine",
            "ModuleNotFoundError: No module named 'keras.engine'",
            "the package mrcnn",
        ),
    ],
)
def test_the_frame_tells_whose_fault_it_is(wheel, path, line, message, said):
    paste = traceback_of(path, line, message)
    assert said in advice_of(wheel.explain(paste))[0]


@pytest.mark.parametrize(
    ("path", "line", "message"),
    [
        ("/env/site-packages/torch/nn/module.py", "raise e", "AttributeError: 'Model' object has no attribute 'add'"),
        ("a.py", "x = torch.zeros(3).cuda()", "RuntimeError: CUDA error: device kernel image is invalid"),
        ("a.py", "a, b = int(input())", "TypeError: 'int' object is not iterable"),
        ("a.py", "np.zeros(6).reshape(-1, -1)", "ValueError: can only specify one unknown dimension"),
        ("a.py", "sorted(x, key=lambda a, b: a)", "TypeError: <lambda>() missing 1 required positional argument: 'b'"),
        ("a.py", "for i in range(K):", "NameError: name 'K' is not defined"),
        ("a.py", "frame.ix[0]", "ValueError: ix is deprecated and will be removed"),
        (
            "a.py",
            "import cv2",
            "ImportError: DLL load failed while importing cv2: The specified module could not be found.",
        ),
        ("a.py", "load_model(path)", "NameError: name 'path' is not defined"),
        ("a.py", "requests.Session().run()", "AttributeError: 'Session' object has no attribute 'run'"),
        ("a.py", "Saver().restore(path)", "AttributeError: 'Saver' object has no attribute 'restore'"),
    ],
)
def test_an_error_that_is_not_tensorflows_gets_no_advice(wheel, path, line, message):
    paste = traceback_of(path, line, message)
    assert advice_of(wheel.explain(paste)) == []


@pytest.mark.parametrize(
    ("path", "line", "function", "keyword", "certainty"),
    [
        ("a.py", "clf.fit(x, y, nb_epoch=3)", "LogisticRegression.fit", "nb_epoch", None),
        ("a.py", "scipy.special.softmax(x, dim=1)", "softmax", "dim", None),
        ("a.py", "np.sum(tf.ones(3), keep_dims=True)", "sum", "keep_dims", None),
        ("/env/site-packages/pandas/core/generic.py", "return g(x)", "sum", "keep_dims", None),
        ("a.py", "model.fit(x, y, nb_epoch=3)", "fit", "nb_epoch", "likely"),
        ("a.py", "tf.nn.softmax(x, dim=1)", "softmax_v2", "dim", "known"),
        ("/env/site-packages/keras/src/utils/traceback_utils.py", "raise e", "fit", "nb_epoch", "known"),
    ],
)
def test_a_refused_keyword_is_tensorflows_for_certain_only_if_the_paste_shows_it(
    wheel, path, line, function, keyword, certainty
):
    paste = traceback_of(path, line, f"TypeError: {function}() got an unexpected keyword argument '{keyword}'")
    assert [cause.certainty for cause in wheel.explain(paste).causes] == ([certainty] if certainty else [])


def test_keras_own_words_about_a_keras_layer_are_not_taken_for_hubs_keraslayer(wheel):
    paste = (
        "ValueError: A KerasTensor cannot be used as input to a TensorFlow function. Use it as input to a Keras layer."
    )
    assert "keras.ops" in wheel.explain(paste).causes[0].cure


def test_the_old_copy_of_keras_is_no_certain_place_without_a_frame(wheel):
    site = wheel.explain(
        "ValueError: Operands could not be broadcast together with shapes (8, 4) (8, 3) in keras"
    ).sites
    assert [one.certain for one in site if "python/keras" in one.path] == [False]


def test_an_old_python_allows_the_releases_whose_first_patches_had_it(wheel):
    paste = 'File "/env/lib/python3.5/site-packages/tensorflow/python/client/session.py", line 9, in run\nValueError: x'
    assert wheel.explain(paste).releases[-1] == "2.3"


def test_of_two_root_errors_the_first_is_the_message(small):
    root = "Invalid argument:  A blend failed.\n\t [[node a (defined at a.py:3) ]]\n"
    paste = f"InvalidArgumentError: 2 root error(s) found.\n  (0) {root}  (1) {root}0 successful operations.\n0 derived"
    assert small.explain(paste).message == "A blend failed."


def test_pythons_own_error_gets_no_story_without_evidence(wheel):
    assert not wheel.explain("TypeError: cannot unpack non-iterable float object").found


@pytest.mark.parametrize("form", ["**ValueError: {}**", "Exception has occurred: ValueError\n{}"])
def test_an_error_from_a_web_page_or_from_vs_code(small, form):
    answer = small.explain(form.format(message := "The weight of a blend cannot be negative, but it is -1."))
    assert (answer.message, answer.exception) == (message, "ValueError")


def test_with_no_cause_the_whole_message_is_shown_since_it_may_say_what_to_do(small, run):
    shown = run(
        "explain", f"ValueError: The weight of a blend cannot be negative, but it is -1. {'It is so. ' * 50}Use abs."
    )
    assert ("Use abs." in " ".join(shown.stdout.split()), "What to do" in shown.stdout) == (True, False)


@pytest.mark.parametrize(
    ("folder", "named", "shown"),
    [
        ("home/project", "home/project/net/a.py", "key = 1"),
        ("home/project", "home/secret.py", None),
        ("home/project", "home/project/../secret.py", None),
        ("home/project", "home/project/link.py", None),
        ("home", "home/secret.py", None),
    ],
)
def test_a_line_that_the_paste_only_names_is_read_only_in_this_project(
    small, tmp_path, monkeypatch, folder, named, shown
):
    write_files(tmp_path, {"home/project/net/a.py": "key = 1", "home/secret.py": "key = 2"})
    with suppress(OSError):  # Windows may allow no links.
        (tmp_path / "home/project/link.py").symlink_to(tmp_path / "home/secret.py")
    monkeypatch.chdir(tmp_path / folder)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    paste = f'Traceback (most recent call last):\n  File "{tmp_path / named}", line 1, in <module>\nValueError: a'
    assert small.explain(paste).your_code.code == shown
