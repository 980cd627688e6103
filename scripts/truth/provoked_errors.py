"""Provokes real errors and says where each was raised: `python provoked_errors.py OUT.json`.

The place comes from TensorFlow where it gives one: the last frame of a Python `raise`, or the file and
line that an OP_REQUIRES logs. Shape functions and helpers of kernels log none, so their file is model-labelled.
"""

import json
import os
import re
import sys
import tempfile
import traceback

os.environ.update(TF_CPP_MIN_LOG_LEVEL="0", TF_CPP_VMODULE="op_kernel=1", TF_ENABLE_ONEDNN_OPTS="0")

import tensorflow as tf

keras, layers, raw, ones = tf.keras, tf.keras.layers, tf.raw_ops, tf.ones
tf.debugging.disable_traceback_filtering()
if hasattr(keras, "config"):
    keras.config.disable_traceback_filtering()
m, v, image = ones([2, 3]), ones([3]), ones([1, 4, 4, 1])


def compiled(**options):
    model = keras.Sequential([keras.Input([3]), layers.Dense(2)])
    model.compile(**options)
    return model


KERNELS = [
    lambda: tf.matmul(m, m),
    lambda: tf.matmul(ones([2, 2, 2]), ones([3, 2, 2])),
    lambda: tf.reshape(m, [7]),
    lambda: tf.reshape(m, [-1, -1]),
    lambda: tf.reshape(m, [-1, 4]),
    lambda: tf.gather(v, [5]),
    lambda: tf.gather(v, [0], axis=3),
    lambda: tf.gather(tf.Variable(v), [9]),
    lambda: tf.concat([m, ones([3, 4])], 0),
    lambda: tf.concat([m, v], 0),
    lambda: tf.concat([m, m], 5),
    lambda: raw.Pack(values=[m, v]),
    lambda: tf.split(v, 2),
    lambda: tf.split(v, [1, 1]),
    lambda: tf.squeeze(m, 1),
    lambda: tf.expand_dims(m, 5),
    lambda: tf.transpose(m, [0, 1, 2]),
    lambda: tf.transpose(m, [0, 0]),
    lambda: tf.tile(m, [2]),
    lambda: tf.slice(m, [0, 0], [5, 5]),
    lambda: tf.pad(m, [[1, 1]]),
    lambda: tf.pad(m, [[-1, 1], [0, 0]]),
    lambda: tf.pad(m, [[5, 5], [0, 0]], "REFLECT"),
    lambda: tf.one_hot([1], -2),
    lambda: tf.range(5, 1, 1),
    lambda: tf.range(1, 5, 0),
    lambda: tf.argmax(m, 4),
    lambda: tf.math.top_k(v, 5),
    lambda: tf.reverse(m, [0, 0]),
    lambda: tf.broadcast_to(m, [3]),
    lambda: tf.cumsum(m, 3),
    lambda: tf.unique(m),
    lambda: tf.math.segment_sum(v, [1, 0, 0]),
    lambda: tf.math.unsorted_segment_sum(v, [0, 1, 7], 2),
    lambda: tf.linalg.inv(tf.zeros([2, 2])),
    lambda: tf.linalg.det(m),
    lambda: tf.linalg.band_part(m, 9, 0),
    lambda: tf.nn.bias_add(m, ones([4])),
    lambda: tf.nn.softmax_cross_entropy_with_logits(ones([2, 4]), m),
    lambda: raw.SparseSoftmaxCrossEntropyWithLogits(features=m, labels=[0, 1, 1]),
    lambda: tf.image.crop_and_resize(image, ones([1, 4]), [0], [0, 0]),
    lambda: tf.image.rgb_to_hsv(image),
    lambda: tf.io.decode_jpeg(b"not an image"),
    lambda: tf.io.decode_raw(b"abc", tf.float32),
    lambda: tf.io.decode_csv(["1,2"], [0]),
    lambda: tf.strings.to_number("abc"),
    lambda: tf.strings.substr("abc", 9, 1),
    lambda: tf.random.uniform([2], 5, 1, tf.int32),
    lambda: tf.dynamic_partition(v, [0, 1, 5], 2),
    lambda: tf.data.Dataset.range(3).batch(0),
    lambda: tf.data.Dataset.range(3).shuffle(0),
    lambda: tf.where(ones([4], tf.bool), v, v),
]
IN_HELPERS = [
    ("cwise_ops_common.cc", lambda: m + ones([4, 5])),
    ("strided_slice_op.cc", lambda: v[7]),
    ("strided_slice_op.cc", lambda: v[0, 0]),
    ("reduction_ops_common.cc", lambda: tf.reduce_sum(m, 4)),
    ("gather_nd_op.h", lambda: tf.gather_nd(m, [[5, 5]])),
    ("sparse_xent_op.cc", lambda: tf.nn.sparse_softmax_cross_entropy_with_logits([0, 7], m)),
    ("linalg_ops_common.cc", lambda: tf.linalg.solve(ones([2, 2]), ones([3, 1]))),
    (
        "example_proto_fast_parsing.cc",
        lambda: tf.io.parse_single_example(b"", {"a": tf.io.FixedLenFeature([], tf.int64)}),
    ),
    ("execute.cc", lambda: v + tf.constant([1, 2, 3])),
    ("op_def_util.cc", lambda: tf.sqrt(tf.constant([1]))),
]
SHAPE_FUNCTIONS = [
    ("shape_inference.cc", lambda: tf.matmul(m, m)),
    ("shape_inference.cc", lambda: raw.MatMul(a=v, b=m)),
    ("shape_inference.cc", lambda: tf.linalg.cholesky(v)),
    ("shape_inference.cc", lambda: tf.stack([m, ones([2, 4])])),
    ("shape_inference.cc", lambda: tf.split(v, 2)),
    ("shape_inference.cc", lambda: tf.nn.max_pool2d(image, 9, 1, "VALID")),
    ("array_ops.cc", lambda: tf.reshape(m, [7])),
    ("array_ops.cc", lambda: tf.squeeze(m, 1)),
    ("array_ops.cc", lambda: tf.expand_dims(m, 5)),
    ("array_ops.cc", lambda: tf.transpose(m, [0, 5])),
    ("array_ops.cc", lambda: tf.pad(m, [[-1, 1], [0, 0]])),
    ("array_ops.cc", lambda: tf.reverse(m, [0, 0])),
    ("shape_inference.cc", lambda: tf.fill([-2], 1.0)),
    ("math_ops.cc", lambda: tf.argmax(m, 4)),
    ("math_ops.cc", lambda: tf.range(5, 1, 1)),
    ("nn_ops.cc", lambda: tf.math.top_k(v, 5)),
    ("common_shape_fns.cc", lambda: tf.reduce_sum(m, 4)),
    ("common_shape_fns.cc", lambda: tf.nn.conv2d(ones([1, 4, 4, 3]), ones([1, 1, 2, 1]), 1, "SAME")),
    ("common_shape_fns.cc", lambda: tf.gather_nd(v, [[0, 0]])),
    ("shape_inference.cc", lambda: tf.einsum("ij,jk->ik", v, m)),
    ("strided_slice_op.cc", lambda: v[7]),
]
RAISES = [
    lambda: tf.TensorShape([2, 3]).assert_is_compatible_with([4]),
    lambda: tf.TensorShape([2]).assert_has_rank(3),
    lambda: tf.TensorShape(None).as_list(),
    lambda: tf.as_dtype("floaty"),
    lambda: tf.constant([1, 2, 3], shape=[2, 2]),
    lambda: tf.Variable(v).assign(m),
    lambda: tf.Variable(),
    lambda: v[1.5],
    lambda: list(tf.constant(1)),
    lambda: len(tf.constant(1)),
    lambda: tf.nn.dropout(v, 2.0),
    lambda: tf.nn.max_pool(image, [1, 2, 3], 1, "SAME"),
    lambda: tf.pad(m, [[1, 1], [1, 1]], "WRAP"),
    lambda: tf.norm(m, ord="fro", axis=0),
    lambda: tf.tensordot(m, m, 5),
    lambda: tf.unstack(m, axis=4),
    lambda: tf.add_n([]),
    lambda: tf.sort(v, direction="UP"),
    lambda: tf.image.resize(v, [2, 2]),
    lambda: tf.image.resize(image, [2, 2], "magic"),
    lambda: tf.image.central_crop(image, 2.0),
    lambda: tf.ragged.constant([[1], 2]),
    lambda: tf.nest.pack_sequence_as([1, 2], [1]),
    lambda: tf.data.Dataset.from_tensor_slices(1),
    lambda: len(tf.data.Dataset.range(3).repeat()),
    lambda: tf.saved_model.load(tempfile.gettempdir()),
    lambda: tf.compat.v1.placeholder(tf.float32),
    lambda: tf.gradients(v, v),
    lambda: tf.function(lambda: tf.identity(v) * tf.constant([1, 2, 3]), autograph=False)(),
    lambda: tf.function(lambda x: 1 if x > 0 else 2, autograph=False)(tf.constant(1)),
    lambda: tf.function(lambda: tf.Variable(1.0), autograph=False)(),
    lambda: layers.Dense(-1),
    lambda: layers.Dropout(2.0),
    lambda: layers.Conv2D(0, 1),
    lambda: layers.Conv2D(1, 1, padding="big"),
    lambda: layers.Conv2D(1, 9)(keras.Input([4, 4, 1])),
    lambda: layers.Conv2D(1, 1)(m),
    lambda: layers.LSTM(2)(m),
    lambda: layers.Dense(2, activation="magic"),
    lambda: layers.Dense(2, colour=1),
    lambda: layers.Reshape([5])(keras.Input([3])),
    lambda: layers.Concatenate()([keras.Input([3, 2]), keras.Input([4, 2])]),
    lambda: layers.Add()([keras.Input([3]), keras.Input([4])]),
    lambda: keras.Sequential([1]),
    lambda: keras.Sequential([layers.Dense(1)]).fit(m, m, verbose=0),
    lambda: keras.Input(),
    lambda: tf.reduce_sum(keras.Input([3])),
    lambda: compiled(loss="mse").fit(m, ones([5, 2]), verbose=0),
    lambda: compiled(loss="mse")(ones([2, 5])),
    lambda: compiled(loss="magic"),
    lambda: compiled(loss="mse").save("model.txt"),
    lambda: keras.losses.categorical_crossentropy(m, ones([2, 4])),
    lambda: keras.models.load_model("absent.keras"),
    lambda: keras.optimizers.Adam(lr=0.1),
    lambda: keras.optimizers.SGD().apply_gradients([(None, tf.Variable(1.0))]),
]


def provoke(call):
    """The error, and what TensorFlow's C++ logged meanwhile."""
    kept = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            call()
        except Exception as error:
            log.seek(0)
            return error, log.read().decode(errors="replace")
        finally:
            os.dup2(kept, 2)
    return None, ""


def last_raise(error):
    """Past the frames that only raise the same error again."""
    frames = traceback.extract_tb(error.__traceback__)
    frame = frames[-1]
    is_again = not re.match(r"raise [\w.]+\(", frame.line or "") or "with_traceback" in frame.line
    return last_raise(error.__context__) if is_again and error.__context__ else (frame.filename, frame.lineno)


def case(group, call, label=None):
    error, log = provoke(call)
    logged = re.search(r"OP_REQUIRES failed at ([\w./-]+):(\d+)", log)
    if error is None or (group == "kernel" and not (label or logged)):
        return {"group": group, "text": None}
    file, line = (label, None) if label else (logged[1], int(logged[2])) if group == "kernel" else last_raise(error)
    text = "".join(traceback.format_exception_only(type(error), error))
    return {"group": group, "text": text, "file": file.replace(os.sep, "/"), "line": line}


cases = [case("kernel", call) for call in KERNELS]
cases += [case("kernel", call, label) for label, call in IN_HELPERS]
cases += [
    case("shape", tf.function(call, autograph=False).get_concrete_function, label) for label, call in SHAPE_FUNCTIONS
]
cases += [case("python", call) for call in RAISES]
with open(sys.argv[1], "w") as output:
    json.dump(cases, output, indent=1)
