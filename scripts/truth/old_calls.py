"""Gives the values of small programs, in whatever TensorFlow runs this file. Python 3.6 will do.

`python old_calls.py record 1.15`, in that release, stores the values of its cases in tests/asking/old_values.json.
`python old_calls.py run OUT.json` takes programs on standard input.
"""

import gc
import itertools
import json
import os
import re
import sys
import tempfile

import numpy as np

CASES = os.path.join(os.path.dirname(__file__), "..", "..", "tests", "asking", "old_calls.txt")
VALUES = os.path.join(os.path.dirname(CASES), "old_values.json")
IMPORTS = {r"\btf\.": "import tensorflow as tf", r"(?<![\w.])keras\.": "import keras"}
IMPORTS[r"\bK\."] = "from keras import backend as K"


def cases():
    """Each release with a program, which leaves its value in `result`."""
    with open(CASES, encoding="utf-8") as file:
        rows = [line.strip().split(" | ") for line in file if not line.startswith("#")]
    for release, pattern in rows:
        parts = re.split("[«»]", pattern)
        for chosen in itertools.product(*(part.split("¦") for part in parts)):
            *steps, last = "".join(chosen).split(" ; ")
            code = "\n".join([*steps, "result = " + last])
            own = re.sub(r"(?m)^from \S+", "", code)
            yield release, "\n".join([*(line for mark, line in IMPORTS.items() if re.search(mark, own)), code, ""])


def ramp(*shape):
    return (np.sin(np.arange(1, np.prod(shape) + 1) * 1.7) * 2).reshape(shape).astype("float32")


def keras_of(thing):
    package = type(thing).__module__.partition(".")[0]
    return sys.modules["tensorflow"].keras if package == "tensorflow" else sys.modules[package]


def model_of(layer, data):
    keras = keras_of(layer)
    given = keras.layers.Input(data.shape[1:])
    return keras.models.Model(given, layer(given))


def prepared(model, optimizer="sgd"):
    model.set_weights([np.abs(ramp(*weights.shape)) / 4 for weights in model.get_weights()])
    model.compile(optimizer, "mse")
    return model


def through(layer, data):
    """Its output with fixed weights, and a loss that has its penalties."""
    model = prepared(model_of(layer, data))
    output = model.predict(data, verbose=0)
    return [output, model.evaluate(data, output * 0, verbose=0)]


def trained(optimizer):
    model = prepared(model_of(keras_of(optimizer).layers.Dense(3), ramp(2, 3)), optimizer)
    model.fit(ramp(2, 3), ramp(3, 2).T, epochs=3, verbose=0, shuffle=False)
    return model.get_weights()


def tags(summary):
    import tensorflow as tf

    parsed = getattr(getattr(tf.compat, "v1", tf), "Summary").FromString(evaluated(summary))  # noqa: B009
    return [[value.tag, value.simple_value, value.histo.sum] for value in parsed.value]


def evaluated(tensor):
    """In a graph, the variables of layers get fixed values, and the others their first ones."""
    import tensorflow as tf

    v1 = getattr(tf.compat, "v1", tf)
    if getattr(tf, "executing_eagerly", bool)():
        return tensor.numpy()
    with v1.Session() as session:
        session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
        for weights in (one for one in v1.trainable_variables() if "/" in one.name and one.get_shape().as_list()):
            session.run(weights.assign(ramp(*weights.get_shape().as_list()) / 4))
        return session.run(tensor)


def plain(value):
    if isinstance(value, (list, tuple)):
        return [plain(one) for one in value]
    if not isinstance(value, (np.ndarray, np.generic)) and hasattr(value, "dtype"):
        value = evaluated(value)
    if isinstance(value, (np.ndarray, np.generic)):
        return np.stack([value.real, value.imag]).tolist() if np.iscomplexobj(value) else value.tolist()
    return value


def value_of(program):
    x, y = ramp(2, 3), ramp(3, 2).T.copy()
    names = dict(globals(), x=x, y=y, p=np.abs(x) / 3, t3=ramp(2, 3, 4), image=ramp(1, 5, 5, 1))
    names.update(
        hot=np.eye(3, dtype="float32")[:2],
        ids=np.array([1, 0, 2], "int32"),
        steps=np.array([[0, 1, 3], [2, 2, 0]], "int32"),
        square=np.array([[2, 1], [1, 3]], "float32"),
        c=lambda array: sys.modules["tensorflow"].constant(array),
        batches=lambda: ((x, y) for _ in itertools.count()),
        first_weights=lambda layer, data: model_of(layer, data).get_weights(),
    )
    start_afresh()
    with tempfile.TemporaryDirectory() as names["folder"]:
        try:
            exec(program, names)
            return plain(names["result"])
        except Exception as error:
            return {"raised": repr(error)[:300]}


def start_afresh():
    if hasattr(gc, "freeze"):
        gc.freeze()  # `clear_session` searches for garbage, which is slow among all of TensorFlow's objects.
    for package in filter(sys.modules.__contains__, ("keras", "tf_keras")):
        sys.modules[package].backend.clear_session()
    if "tensorflow" in sys.modules:
        tf = sys.modules["tensorflow"]
        getattr(tf.compat, "v1", tf).reset_default_graph()


def rounded(value):
    if isinstance(value, list):
        return [rounded(one) for one in value]
    return float(f"{value:.6g}") if isinstance(value, float) else value


def record(release):
    stored = {}
    if os.path.exists(VALUES):
        with open(VALUES) as file:
            stored = json.load(file)
    values = {
        program: rounded(value_of(program)) if own == release else stored.get(program) for own, program in cases()
    }
    with open(VALUES, "w") as file:
        file.write(
            "{\n" + ",\n".join(f"{json.dumps(code)}: {json.dumps(value)}" for code, value in values.items()) + "\n}\n"
        )


if __name__ == "__main__":
    del sys.path[0]
    if sys.argv[1] == "record":
        record(sys.argv[2])
    else:
        results = [value_of(program) for program in json.load(sys.stdin)]
        with open(sys.argv[2], "w") as output:
            json.dump(results, output)
