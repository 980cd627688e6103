"""Builds varied graphs and asks TensorFlow's own tool for their (op, class) pairs: `python models.py OUT.json`.

Paths of further graphs come on standard input. The graphs are written beside OUT.json.
"""

import json
import sys
from pathlib import Path

import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import meta_graph_pb2, saved_model_pb2
from tensorflow.python.tools import selective_registration_header_lib as tool

layers = tf.keras.layers
image, series, vector = (tf.TensorSpec(shape) for shape in ([1, 8, 8, 3], [2, 5, 3], [4]))
words = tf.TensorSpec([2], tf.string)
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), -1)
mutable_table = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, 0.0)


def stack(*parts):
    return lambda x, model=tf.keras.Sequential(parts): model(x)  # noqa: B008


def training(model):
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(model(x) ** 2)
        return [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, tape.watched_variables())]

    return step


def pipeline(x):
    data = tf.data.Dataset.from_tensor_slices(x).map(tf.square).filter(lambda y: y > 0).shuffle(2).batch(2)
    return data.prefetch(1).reduce(0.0, lambda total, y: total + tf.reduce_sum(y))


FUNCTIONS = {
    "convolution": (stack(layers.Conv2D(2, 3, activation="relu"), layers.MaxPooling2D(), layers.Flatten()), image),
    "separable": (
        stack(layers.SeparableConv2D(2, 3), layers.BatchNormalization(), layers.Conv2DTranspose(1, 2)),
        image,
    ),
    "convolution_training": (training(stack(layers.Conv2D(2, 3), layers.AveragePooling2D(2))), image),
    "lstm": (stack(layers.LSTM(2), layers.Dense(2, "softmax")), series),
    "gru_training": (training(stack(layers.Bidirectional(layers.GRU(2)))), series),
    "attention": (lambda x, layer=layers.MultiHeadAttention(1, 2): layer(x, x), series),  # noqa: B008
    "embedding": (stack(layers.Embedding(9, 2), layers.LayerNormalization()), tf.TensorSpec([1, 3], tf.int32)),
    "cond": (lambda x: tf.cond(x[0] > 0, lambda: tf.sin(x), lambda: tf.exp(x)), vector),
    "loop": (lambda x: tf.scan(tf.add, tf.map_fn(tf.tanh, x)), vector),
    "dataset": (pipeline, vector),
    "table": (table.lookup, words),
    "mutable_table": (lambda x: mutable_table.insert(x, [1.0, 2.0]) and mutable_table.lookup(x), words),
    "strings": (lambda x: tf.strings.to_hash_bucket_fast(tf.strings.split(tf.strings.lower(x)).to_tensor(), 5), words),
    "parsing": (lambda x: tf.io.parse_example(x, {"a": tf.io.VarLenFeature(tf.int64)}), words),
    "linalg": (lambda x: tf.linalg.svd(tf.linalg.cholesky(x))[0] + tf.linalg.det(x), tf.TensorSpec([3, 3], tf.float64)),
    "signal": (lambda x: tf.abs(tf.signal.stft(x, 2, 1)), vector),
    "resize": (lambda x: tf.image.random_flip_left_right(tf.image.resize(x, [4, 4], "bicubic")), image),
    "half": (lambda x: tf.nn.softmax(tf.cast(x, tf.float16)) + tf.cast(tf.argsort(x), tf.float16), vector),
}


def graph_of(path):
    """TensorFlow's tool reads only a GraphDef, so take that out of a SavedModel or a MetaGraph."""
    if path.name.startswith("saved_model."):
        message = saved_model_pb2.SavedModel()
    else:
        message = meta_graph_pb2.MetaGraphDef() if path.suffix == ".meta" else tf.compat.v1.GraphDef()
    text_format.Parse(path.read_text(), message) if path.suffix == ".pbtxt" else message.ParseFromString(
        path.read_bytes()
    )
    graph = tf.compat.v1.GraphDef()
    for meta_graph in getattr(message, "meta_graphs", [message]):
        graph.MergeFrom(getattr(meta_graph, "graph_def", meta_graph))
    return graph


def pairs_of(graph):
    (folder / "scratch.pb").write_bytes(graph.SerializeToString())
    return tool.get_ops_and_kernels("rawproto", [str(folder / "scratch.pb")], "")


folder = Path(sys.argv[1]).with_suffix("")
folder.mkdir(exist_ok=True)
found = {}
for name, (function, spec) in FUNCTIONS.items():
    graph = tf.function(function, autograph=False).get_concrete_function(spec).graph.as_graph_def()
    found[tf.io.write_graph(graph, str(folder), name + ".pb", as_text=False)] = pairs_of(graph)
for path in map(Path, sys.stdin.read().splitlines()):
    try:
        graph = graph_of(path)
    except Exception:  # Test data that is broken on purpose, or is no graph.
        continue
    if graph.node and all(node.op for node in graph.node):
        found[str(path)] = pairs_of(graph)
Path(sys.argv[1]).write_text(json.dumps(found))
