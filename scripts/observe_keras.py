"""Runs each public layer, loss, optimizer and activation on small inputs, and writes the table of the ops that it saw.

    python scripts/observe_keras.py [OUT.txt]

It needs TensorFlow, Keras 3 and SciPy. What it cannot call is named on standard error, and left to the static search.
"""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import keras
import tensorflow as tf
from tensorflow.python.framework import op_callbacks, op_def_registry

TABLE = Path(__file__).parents[1] / "tfindex/making/link/python/ops/keras_ops.txt"
HEAD = """\
# The ops that Keras ran on the CPU, eagerly, with default arguments. `python scripts/observe_keras.py` writes this.
# name | its ops, in order | those that only training adds
release | {} with TensorFlow {} |
"""
# A value for each parameter that a constructor or a function may require.
ARGUMENTS = {
    **dict.fromkeys(("units", "filters", "kernel_size", "pool_size", "output_size", "height", "width", "n"), 2),
    **dict.fromkeys(("head_dim", "num_query_heads", "num_key_value_heads", "num_heads", "key_dim", "output_dim"), 2),
    **dict.fromkeys(("rate", "stddev", "factor", "scale", "height_factor", "width_factor", "q", "threshold"), 0.2),
    "input_dim": 4,
    "num_bins": 4,
    "axes": 1,
    "dims": (2, 1),
    "target_shape": (-1,),
    "default_value": 0.0,
    "equation": "ab,bc->ac",
    "output_shape": 2,
}
# For those that cannot do their work with the defaults.
SETTINGS = {
    "CategoryEncoding": {"num_tokens": 4},
    "Discretization": {"bin_boundaries": [0.5]},
    "GroupNormalization": {"groups": 1},
    "IntegerLookup": {"vocabulary": [1, 2]},
    "StringLookup": {"vocabulary": ["a", "b"]},
    "TextVectorization": {"vocabulary": ["a", "b"]},
    "RandomPosterization": {"factor": 4},
    "RandomShear": {"x_factor": 0.2},
    "Cropping2D": {"cropping": 1},
    "MelSpectrogram": {"fft_length": 4, "sequence_stride": 2, "num_mel_bins": 2},
    "STFTSpectrogram": {"frame_length": 4},
}
# What these run is decided by what they are given: another layer, a function or a name.
NOT_BY_THEMSELVES = ("Layer", "InputLayer", "InputSpec", "Loss", "Optimizer", "get", "serialize", "deserialize")
IMAGE_WORDS = ("Random", "Aug", "Contrast", "Mix", "Crop", "Equal", "Solar", "Resiz", "Mosaic")


def inputs_for(name: str) -> list[tuple[object, ...]]:
    """The arguments of a layer's call. The first that it takes are used."""
    matrix, sequence, image, volume, film = (tf.random.uniform([2, *[8] * axes, 3]) for axes in range(5))
    ids, words = tf.constant([[0, 1], [2, 3]]), tf.constant(["a", "b"])
    if "Attention" in name:
        return [(sequence, sequence), ([sequence, sequence],)]
    if name.endswith("Cell"):
        return [(matrix, [matrix[:, :2], matrix[:, :2]])]
    if name in ("Add", "Average", "Concatenate", "Dot", "Maximum", "Minimum", "Multiply", "Subtract"):
        return [([matrix, matrix],)]
    if "Embedding" in name or name in ("CategoryEncoding", "IntegerLookup", "HashedCrossing"):
        return [(ids,), ((ids[0], ids[1]),)]
    if name in ("StringLookup", "TextVectorization", "Hashing"):
        return [(words,)]
    if any(word in name for word in IMAGE_WORDS) or name == "Flatten":
        return [(image,), (sequence,), (volume,)]
    return [(sequence[..., 0] if "Spectrogram" in name else matrix,), (sequence,), (image,), (volume,), (film,)]


def required(thing: Callable[..., object], skipped: int = 0) -> dict[str, object]:
    parameters = list(inspect.signature(thing).parameters.values())[skipped:]
    names = [one.name for one in parameters if one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD]
    return {name: ARGUMENTS[name] for name in names}


def uses(module: str, name: str) -> Iterator[tuple[Callable[[], object], Callable[[], object]]]:
    """Ways to use it, each as it is usually called and as it is called in training."""
    thing, guess = getattr(getattr(keras, module), name), tf.nn.softmax(tf.random.uniform([2, 4]))
    if module == "layers":
        for given in inputs_for(name):
            layer = thing(**required(thing) | SETTINGS.get(name, {}))
            yield partial(layer, *given), partial(layer, *given, training=True)
        return
    if module == "optimizers":
        calls = [partial(thing(**required(thing)).apply_gradients, [(guess, keras.Variable(guess))])]
    elif module == "activations":
        calls = [partial(thing, guess, **required(thing, skipped=1))]
    else:
        loss = thing() if inspect.isclass(thing) else partial(thing, **required(thing, skipped=2))
        labels = tf.constant([0, 1])
        pairs = [(labels, guess), (labels[:, None] + 1, tf.stack([guess, guess], 1))]
        calls = [partial(loss, *pair) for pair in ([] if "parse" in name else [(guess, guess)]) + pairs]
    yield from ((call, call) for call in calls)


def ops_of(use: Callable[[], object]) -> list[str]:
    """Of its second use, since the first makes its weights."""
    ran: dict[str, None] = {}

    def note(op: str | bytes, *_: object, **__: object) -> None:
        ran[op.decode() if isinstance(op, bytes) else op] = None

    use()
    op_callbacks.add_op_callback(note)
    try:
        use()
    finally:
        op_callbacks.remove_op_callback(note)
    return [op for op in ran if op_def_registry.get(op) and not op.startswith("_")]


def row_of(module: str, name: str) -> str | None:
    keras.utils.set_random_seed(0)
    with suppress(KeyError, TypeError, ValueError):  # It cannot be made.
        for usual, training in uses(module, name):
            with suppress(Exception):
                ops = ops_of(usual)
                added = [op for op in ops_of(training) if op not in ops]
                return f"{module}.{name} | {' '.join(ops)} | {' '.join(added)}".rstrip() + "\n"
    return None


def table() -> str:
    rows = []
    for module in ("activations", "layers", "losses", "optimizers"):
        for name, thing in sorted(vars(getattr(keras, module)).items()):
            if getattr(thing, "__name__", None) != name or name in NOT_BY_THEMSELVES:
                continue
            if module == "layers" and not inspect.isclass(thing):
                continue
            if row := row_of(module, name):
                rows.append(row)
            else:
                print(f"not run: {module}.{name}", file=sys.stderr)
    return HEAD.format(keras.__version__, tf.__version__) + "".join(rows)


if __name__ == "__main__":
    Path(sys.argv[1] if sys.argv[1:] else TABLE).write_text(table(), encoding="utf-8")
