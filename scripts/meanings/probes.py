"""Runs small calls in whatever TensorFlow runs this file, and stores their values. Python 3.6 will do.

`python probes.py FLAVOUR OUT.json`. Each value goes to OUT.jsonl at once, since a call may end the process. A second
run goes on from there, so delete that file to start anew.
No call leaves a default to chance that the history knows to have changed: these probes look for changed formulas.
"""

import collections
import inspect
import json
import os
import random
import sys
import warnings

import numpy as np

FLAVOUR, OUTPUT = sys.argv[1:]
if FLAVOUR in ("compat.v1", "tf_keras", "tf_keras-graph"):
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
warnings.simplefilter("ignore")
del sys.path[0]

import tensorflow as tf  # noqa: E402

v1 = getattr(tf.compat, "v1", tf)
if FLAVOUR in ("compat.v1", "tf_keras-graph"):
    v1.disable_v2_behavior()
if FLAVOUR == "compat.v1":
    tf = v1
keras = __import__("keras") if FLAVOUR == "keras" else getattr(tf, "keras", None)

# `when` has the conditions under which the probe speaks of a call, as meanings.py lists them. The values of
# one family and aspect are compared with one another, within the tolerance.
Probe = collections.namedtuple("Probe", "family aspect when name pin tolerance run")
CLOSE, BY_CHANCE = 2e-3, 6e-2
SETTLED = {"recurrent_activation": "sigmoid", "reset_after": False}
REQUIRED = {"units": 2, "filters": 2, "kernel_size": 2, "rate": 0.5, "stddev": 0.5, "n": 2, "axes": 1, "scale": 0.5}
REQUIRED.update(activation="tanh", input_dim=4, output_dim=2, target_shape=(12,), dims=(2, 1), height=3, width=3)
REQUIRED.update(num_heads=2, key_dim=2, pool_size=2, num_tokens=4, num_bins=3, factor=0.1)
SHAPES = [(3, 4), (5, 5, 2), (3, 4, 4, 2), (3, 3, 3, 3, 1), (3,)]
NOT_PROBED = ("CuDNN", "Rand", "Aug", "Auto", "Mix", "Cut", "Input", "Normalization")  # Their weights settle nothing.
NOT_ARITHMETIC = (
    "set_ clear_ reset_ get_ random_ print_ placeholder dropout truncated_ learning_ in_t name_ manual is_ update "
    "batch_set batch_get moving function backend epsilon floatx image_ serialize deserialize has_ to_dense eval dtype"
)


def ramp(*shape):
    return (np.sin(np.arange(1, np.prod(shape) + 1) * 1.7) * 2).reshape(shape).astype("float32")


def c(array):
    return tf.constant(array)


x, y, t3, image = ramp(2, 3), ramp(3, 2).T.copy(), ramp(2, 3, 4), ramp(1, 5, 5, 1)
p, hot, ids = np.abs(x) / 3, np.eye(3, dtype="float32")[:2], np.array([1, 0, 2], "int32")
square, rows = np.array([[2, 1], [1, 3]], "float32"), np.array([False, True])


def resolved(name):
    root, parts = (keras, name.split(".")[2:]) if name.startswith("tf.keras.") else (tf, name.split(".")[1:])
    for part in parts:
        root = getattr(root, part)
    return root


def parameters_of(thing):
    """Keras 2.0 to 2.3 wrap their constructors, and keep the real one here."""
    made = thing.__init__ if inspect.isclass(thing) else thing
    return inspect.signature(getattr(made, "_original_function", made)).parameters


def members(module, test):
    holder = getattr(keras, module, None)
    names = [name for name in dir(holder) if not name.startswith("_") and test(getattr(holder, name, None))]
    return [f"tf.keras.{module}.{name}" for name in names if name not in ("get", "serialize", "deserialize")]


def plain(value):
    """Nested lists of numbers and strings."""
    if isinstance(value, (list, tuple)):
        return [plain(one) for one in value]
    if isinstance(value, (np.ndarray, np.generic)):
        return plain(np.asarray(value).tolist())
    if isinstance(value, (bool, int, float, str, type(None))):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if getattr(tf, "executing_eagerly", bool)():
        return plain(np.asarray(value.numpy()))
    with v1.Session() as session:
        session.run([v1.global_variables_initializer(), v1.local_variables_initializer()])
        return plain(session.run(value))


def probe(name, aspect, run, when="", tolerance=CLOSE, family=None, pin=""):
    return Probe(family or name, aspect, when, name, pin, tolerance, lambda: run(resolved(name)))


def layer_of(cls, **given):
    taken = parameters_of(cls)
    required = {name: REQUIRED[name] for name in taken if name in REQUIRED and taken[name].default is inspect._empty}
    return cls(**dict(required, **{name: SETTLED[name] for name in SETTLED if name in taken}, **given))


def model_with(cls, **given):
    """On the first input that the layer takes."""
    axes = [axes for axes in (1, 2, 3) if f"{axes}D" in cls.__name__ and "LSTM" not in cls.__name__]
    for count in (1, 2):
        for shape in [SHAPES[axes[0] - 1], *SHAPES] if axes else SHAPES:
            data = [ramp(4, *shape) + number for number in range(count)]
            if cls.__name__ == "Embedding":
                data = [np.abs(data[0]).round()]
            try:
                inputs = [keras.layers.Input(shape) for _ in data]
                layer = layer_of(cls, **given)
                model = keras.models.Model(*[inputs, layer(inputs)] if count > 1 else [inputs[0], layer(inputs[0])])
            except Exception:
                continue
            return model, data if count > 1 else data[0]
    raise ValueError("it takes no input")


def with_fixed_weights(model):
    model.set_weights([(np.abs(ramp(*one.shape)) + 0.1) / 4 for one in model.get_weights()])
    return model


def output_of(cls, **given):
    model, data = model_with(cls, **given)
    first = [float(one.mean()) if np.isin(one, (0, 1)).all() else None for one in model.get_weights()]
    return [first, with_fixed_weights(model).predict(data, verbose=0)]


def weights_after_training(cls):
    model, data = model_with(cls)
    if not model.get_weights():
        return []
    model = keras.models.Model(model.input, keras.layers.Reshape((-1,))(model.output))
    with_fixed_weights(model).compile(optimizer_of(sgd(), 0.05), "mse")
    target = model.predict(data, verbose=0) * 0.5 + 0.3
    for _ in range(2):
        model.train_on_batch(data, target)
    return model.get_weights()


def layer_probes():
    for name in members("layers", inspect.isclass):
        if not name.rpartition(".")[2].startswith(NOT_PROBED):
            yield probe(name, "in its output", output_of)
            yield probe(name, "in its weights after training", weights_after_training, "training")
    yield probe(
        "tf.keras.layers.UpSampling2D",
        "with bilinear interpolation",
        lambda cls: output_of(cls, interpolation="bilinear"),
        "interpolation",
    )


def sgd():
    is_graph = not getattr(tf, "executing_eagerly", bool)()
    return getattr(keras.optimizers, "legacy", keras.optimizers).SGD if is_graph else keras.optimizers.SGD


def optimizer_of(cls, rate, **given):
    taken = parameters_of(cls)
    settled = {"epsilon": 1e-7} if "epsilon" in taken else {}
    return cls(**dict(settled, **{"learning_rate" if "learning_rate" in taken else "lr": rate}, **given))


def dense(units=3, **given):
    return with_fixed_weights(keras.models.Sequential([keras.layers.Dense(units, input_shape=(3,), **given)]))


def assign(variable, value):
    if getattr(tf, "executing_eagerly", bool)() and FLAVOUR != "keras":
        variable.assign(value)
    else:
        keras.backend.set_value(variable, value)


def steps_of(cls, scale=1.0, first_step=2000, string=None, **given):
    """Old optimizers read their counter of steps in a race with its update. After many steps that hardly matters."""
    model = dense()
    model.compile(string or optimizer_of(cls, 0.05, **given), "mse", loss_weights=[scale])
    assign(model.optimizer.iterations, first_step)
    if string:
        assign(getattr(model.optimizer, "lr" if hasattr(model.optimizer, "lr") else "learning_rate"), 0.05)
    before = model.get_weights()
    for _ in range(4):
        model.train_on_batch(x, y)
    steps = np.concatenate([(new - old).ravel() for old, new in zip(before, model.get_weights())])
    return [np.abs(steps).max() > 1e-3 and steps / 0.05]


def optimizer_probes():
    settings = {"momentum": 0.9, "decay": 0.0005, "clipnorm": 0.1, "clipvalue": 0.1, "amsgrad": True, "centered": True}
    only_for = {"momentum": ("SGD", "RMSprop"), "amsgrad": ("Adam",), "centered": ("RMSprop",)}
    aspects = [("in its steps", "", {}), ("with small gradients", "", {"scale": 1e-4})]
    aspects += [(f"with {name}", name, {name: value}) for name, value in settings.items()]
    aspects += [("with nesterov", "nesterov", {"momentum": 0.9, "nesterov": True})]
    aspects += [("in its first steps", "race", {"first_step": 0})]
    aspects += [("in its first steps with decay", "race decay", {"first_step": 0, "decay": 0.5})]
    only_for.update(nesterov=("SGD",), race=("Adam", "Adamax", "Nadam"))
    for family in members("optimizers", inspect.isclass):
        last = family.rpartition(".")[2]
        if last[0].islower() or "Optimizer" in last:
            continue
        pins = [{}, {"initial_accumulator_value": 0.0}] if last == "Adagrad" else [{}]
        for name in (family, f"tf.keras.optimizers.legacy.{last}"):
            for aspect, when, given in (one for one in aspects if last in only_for.get(one[1], (last,))):
                for pin in pins:
                    written = " ".join(f"{key}={value}" for key, value in pin.items())
                    run = lambda cls, given=given, pin=pin: steps_of(cls, **given, **pin)  # noqa: E731
                    yield probe(name, aspect, run, when, family=family, pin=written)
            for pin in pins:
                given = pin or ({"string": last.lower()} if name == family else {})
                run = lambda cls, given=given: steps_of(cls, **given)  # noqa: E731
                written = " ".join(f"{key}={value}" for key, value in pin.items())
                yield probe(name, "when a string names it", run, "string", family=family, pin=written)


def loss_probes():
    sure = np.array([[0.001, 0.998, 0.001]] * 2, "float32")
    pairs = {"on probabilities": (hot, p), "on sure predictions": (hot, sure), "on labels": (ids[:2], p)}
    for module in ("losses", "metrics"):
        for name in members(module, callable):
            for aspect, (truth, guess) in pairs.items():
                if (aspect == "on labels") == ("sparse" in name.lower()):
                    yield probe(name, aspect, lambda f, t=truth, g=guess: np.mean(plain(loss_of(f, t, g))))
            truth = ids[:2] if "sparse" in name.lower() else hot
            yield probe(
                name, "in the shape that it gives", lambda f, t=truth: np.shape(plain(loss_of(f, t, p))), "called"
            )


def loss_of(loss, truth, guess):
    if inspect.isclass(loss) and hasattr(loss, "update_state") and not tf.executing_eagerly():
        raise ValueError("a metric has no value in a graph before it is run")
    return (loss() if inspect.isclass(loss) else loss)(c(truth.astype("float32")), c(guess))


def function_probes():
    for name in members("activations", inspect.isfunction):
        yield probe(name, "in its output", lambda f: [f(c(x * 2)), f(c(t3))])
    calls = {
        "on one tensor": lambda f: f(c(x)),
        "on a tensor of rank 3": lambda f: f(c(np.abs(t3))),
        "on two tensors": lambda f: f(c(hot), c(p)),
        "on two matrices": lambda f: f(c(x), c(y.T)),
        "on tensors of rank 3": lambda f: f(c(t3), c(ramp(2, 4, 3))),
        "on tensors of rank 4": lambda f: f(*[c(np.abs(ramp(2, 2, 3, 3)) / 3 + 0.1)] * 2),
        "with a number": lambda f: f(c(x), 1),
        "with a list of tensors": lambda f: f([c(x), c(y)]),
        "with one condition for each row": lambda f: f(c(rows), c(square), c(square * 0)),
        "with one condition for each value": lambda f: f(c(x > 0), c(x), c(y)),
    }
    for name in members("backend", inspect.isfunction):
        if not name.rpartition(".")[2].startswith(tuple(NOT_ARITHMETIC.split())):
            for aspect, call in calls.items():
                if ("condition" in aspect) == name.endswith("switch"):
                    yield probe(name, aspect, call)
    for module in ("regularizers", "constraints"):
        for name in members(module, callable):
            yield probe(name, "in its output", lambda f: (f(0.1) if f.__name__.lower() in ("l1", "l2") else f())(c(x)))


def spread_of(make):
    layer = keras.layers.Dense(150, kernel_initializer=make(), input_shape=(200,))
    weights = keras.models.Sequential([layer]).get_weights()[0]
    return [100 * weights.std(), 1 + weights.mean()]


def seeded(make):
    return keras.models.Sequential([keras.layers.Dense(2, kernel_initializer=make(seed=1), input_shape=(3,))])


def initializer_probes():
    for name in members("initializers", callable):
        yield probe(name, "in the spread of its values", spread_of, tolerance=BY_CHANCE)
        yield probe(name, "with the same seed", lambda make: seeded(make).get_weights(), "seed")


def fitted(method, loss="mse", metrics=None, targets=ramp(5, 3), **given):  # noqa: B008
    model = dense(activation="softmax" if "cross" in loss else None)
    model.compile(optimizer_of(sgd(), 0.05), loss, metrics=metrics)
    if method == "evaluate":
        return model.evaluate(ramp(5, 3), targets, batch_size=2, verbose=0, **given)
    history = model.fit(ramp(5, 3), targets, batch_size=2, epochs=2, verbose=0, shuffle=False, **given)
    return [history.history["loss"], model.get_weights()]


def logged(metric):
    model = dense(activation="softmax")
    model.compile(optimizer_of(sgd(), 0.05), "categorical_crossentropy", metrics=[metric])
    return sorted(model.fit(x, hot, verbose=0).history)


def model_probes():
    classes = {"loss": "categorical_crossentropy", "targets": np.eye(3, dtype="float32")[[0, 1, 2, 1, 1]]}
    weights = np.array([1.0, 2.0, 0.0, 3.0, 0.5])
    fit, evaluate = "tf.keras.Model.fit", "tf.keras.Model.evaluate"
    for name, aspect, when, run in [
        (fit, "in its losses and weights", "", lambda: fitted("fit")),
        (fit, "with sample_weight", "sample_weight", lambda: fitted("fit", sample_weight=weights)),
        (fit, "with class_weight", "class_weight", lambda: fitted("fit", class_weight={0: 1, 1: 3, 2: 2}, **classes)),
        (fit, "with validation_split", "validation_split", lambda: fitted("fit", validation_split=0.3)),
        (evaluate, "in its loss", "", lambda: fitted("evaluate", metrics=["accuracy"], **classes)),
        (evaluate, "with sample_weight", "sample_weight", lambda: fitted("evaluate", sample_weight=weights)),
        ("tf.keras.Model.compile", "in the names that fit logs", "logs", lambda: [logged("accuracy"), logged("mse")]),
    ]:
        yield Probe(name, aspect, when, name, "", CLOSE, run)
    yield probe("tf.keras.utils.to_categorical", "in its dtype", lambda f: [f([0, 2]), str(f([0, 2]).dtype)])
    yield probe("tf.keras.utils.normalize", "in its output", lambda f: f(x))
    yield probe("tf.keras.preprocessing.sequence.pad_sequences", "in its output", lambda f: f([[1], [2, 3, 4]], 2))
    yield probe("tf.keras.preprocessing.text.text_to_word_sequence", "in its output", lambda f: f("A b, it's c"))


def forget_seeds():
    random.seed()
    np.random.seed()
    (getattr(tf, "set_random_seed", None) or tf.random.set_seed)(None)
    for module in list(sys.modules.values()):
        if "_SEED_GENERATOR" in getattr(module, "__dict__", ()):
            module._SEED_GENERATOR.generator = None


def seed_probes():
    """What a program's one seed decides. A value that differs from run to run is no result, and is left out."""

    def twice(draw, set_seed):
        values = []
        for _ in range(2):
            start_afresh()
            forget_seeds()
            set_seed(1)
            values.append(plain(draw()))
        if values[0] != values[1]:
            return "by chance"
        return values[0]

    set_seed = getattr(tf, "set_random_seed", None) or tf.random.set_seed
    draws = {
        "random ops": lambda: (getattr(tf, "random_normal", None) or tf.random.normal)([3]),
        "variables": lambda: tf.get_variable("w", [3]) + tf.Variable(tf.truncated_normal([3])),
        "tf.layers": lambda: tf.layers.dense(tf.layers.dense(c(x), 2), 2),
        "first weights": lambda: keras.models.Sequential([keras.layers.Dense(2, input_shape=(3,))]).get_weights(),
        "dropout": lambda: trained([keras.layers.Dropout(0.5)], shuffle=False),
        "shuffling": lambda: trained([], shuffle=True),
        "datasets": lambda: first_of(tf.data.Dataset.range(20).shuffle(20).batch(20)),
    }
    seeders = {
        "tf.random.set_seed": set_seed,
        "numpy.random.seed": np.random.seed,
        "tf.keras.utils.set_random_seed": lambda seed: keras.utils.set_random_seed(seed),
        "every seed": lambda seed: (set_seed(seed), np.random.seed(seed), random.seed(seed)),
    }
    for name, seeder in seeders.items():
        for aspect, draw in draws.items():
            yield Probe(name, aspect, "", name, "", CLOSE, lambda d=draw, s=seeder: twice(d, s))


def trained(layers, shuffle):
    model = with_fixed_weights(keras.models.Sequential([keras.layers.Dense(3, input_shape=(3,)), *layers]))
    model.compile(optimizer_of(sgd(), 0.05), "mse")
    model.fit(ramp(12, 3), ramp(3, 12).T, batch_size=2, verbose=0, shuffle=shuffle)
    return model.get_weights()


def first_of(dataset):
    if getattr(tf, "executing_eagerly", bool)():
        return next(iter(dataset))
    if hasattr(dataset, "make_one_shot_iterator"):
        return dataset.make_one_shot_iterator().get_next()
    return v1.data.make_one_shot_iterator(dataset).get_next()


def gradient(function, at):
    given = c(at)
    if not getattr(tf, "executing_eagerly", bool)():
        found = tf.gradients(function(given), given)[0]
    else:
        with tf.GradientTape() as tape:
            tape.watch(given)
            result = function(given)
        found = tape.gradient(result, given)
    return given * 0 if found is None else found


def spread(values):
    return round(float(np.log10(np.std(plain(values)))))


def core_probes():
    with open(os.path.join(os.path.dirname(os.path.abspath(__file__)), "core_calls.txt"), encoding="utf-8") as file:
        table = [[cell.strip() for cell in line.split("|")] for line in file if not line.startswith("#")]
    for names, call, aspect, when in table:
        for word in names.split():
            twins = word.split("=")
            for name in twins:
                run = lambda f, call=call: eval(call, dict(globals(), f=f))  # noqa: E731
                yield probe(name, aspect or "in its output", run, when, family=twins[0])


def start_afresh():
    if keras:
        keras.backend.clear_session()
    if not getattr(tf, "executing_eagerly", bool)():
        v1.reset_default_graph()
    elif hasattr(tf.random, "set_seed"):
        tf.random.set_seed(None)  # It also drops the random kernels, which keep their state.


def value_of(one):
    try:
        start_afresh()
        return plain(one.run())
    except Exception as error:
        return {"raised": repr(error)[:200]}


def main():
    values = {}
    if os.path.exists(OUTPUT + "l"):
        with open(OUTPUT + "l") as journal:
            for line in journal:
                values.update(json.loads(line))
    makers = [] if FLAVOUR == "keras" else [core_probes]
    if keras:
        makers += [layer_probes, optimizer_probes, loss_probes, function_probes, initializer_probes, model_probes]
    makers.append(seed_probes)  # Last, since a seed outlasts its probe.
    wanted = {}
    with open(OUTPUT + "l", "a", buffering=1) as journal:
        for one in (one for make in makers for one in make()):
            key = " | ".join(map(str, one[:-1]))
            if key not in values:
                print(json.dumps({key: {"raised": "it ended the process"}}), file=journal)
                values[key] = value_of(one)
                print(json.dumps({key: values[key]}), file=journal)
            wanted[key] = values[key]
    with open(OUTPUT, "w") as file:
        json.dump(wanted, file, indent=0)


main()
