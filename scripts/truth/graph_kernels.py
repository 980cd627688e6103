"""The kernels that whole programs really make, with oneDNN on and off: `python graph_kernels.py OUT.json`.

"ops" is read from TensorFlow's log, so it has eager ops and those that Grappler ran to fold constants.
"profiled" has the ops that the profiler saw running inside graphs; it passes over cheap ones, such as Reshape.
A program that fails is left out.
"""

import glob
import json
import os
import re
import runpy
import tempfile
import textwrap

from kernel_log import logs, main, mark

FUNCTIONS = {
    "conv_bias_relu": """
        k = tf.Variable(tf.random.normal([3, 3, 3, 8]))
        b = tf.Variable(tf.zeros([8]))
        @tf.function
        def f(x):
            return tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, k, 1, "SAME"), b))
        f(tf.random.normal([2, 8, 8, 3]))
    """,
    "conv_residual": """
        @tf.function
        def f(x, k, b):
            return tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, k, 1, "SAME"), b) + x)
        f(tf.random.normal([2, 8, 8, 4]), tf.random.normal([3, 3, 4, 4]), tf.ones([4]))
    """,
    "pad_conv_pool": """
        @tf.function
        def f(x, k):
            padded = tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]])
            return tf.nn.max_pool2d(tf.nn.conv2d(padded, k, 1, "VALID"), 2, 2, "VALID")
        f(tf.random.normal([2, 8, 8, 3]), tf.random.normal([3, 3, 3, 4]))
    """,
    "depthwise_bias_relu6": """
        @tf.function
        def f(x, k, b):
            return tf.nn.relu6(tf.nn.bias_add(tf.nn.depthwise_conv2d(x, k, [1, 1, 1, 1], "SAME"), b))
        f(tf.random.normal([2, 8, 8, 4]), tf.random.normal([3, 3, 4, 1]), tf.ones([4]))
    """,
    "conv3d_leaky_relu_pool": """
        @tf.function
        def f(x, k, b):
            y = tf.nn.bias_add(tf.nn.conv3d(x, k, [1, 1, 1, 1, 1], "SAME"), b)
            return tf.nn.avg_pool3d(tf.nn.leaky_relu(y), 2, 2, "VALID")
        f(tf.random.normal([1, 4, 4, 4, 2]), tf.random.normal([2, 2, 2, 2, 4]), tf.ones([4]))
    """,
    "matmul_bias_gelu": """
        w = tf.Variable(tf.random.normal([8, 16]))
        b = tf.Variable(tf.zeros([16]))
        @tf.function
        def f(x):
            return tf.nn.gelu(tf.nn.bias_add(tf.matmul(x, w), b))
        f(tf.random.normal([4, 8]))
    """,
    "matmul_add_tanh": """
        @tf.function
        def f(x, w, b):
            return tf.tanh(x @ w + b)
        f(tf.random.normal([4, 8]), tf.random.normal([8, 16]), tf.ones([16]))
    """,
    "dense_float64": """
        @tf.function
        def f(x, w, b):
            return tf.nn.relu(tf.nn.bias_add(x @ w, b))
        f(tf.ones([4, 8], tf.float64), tf.ones([8, 16], tf.float64), tf.ones([16], tf.float64))
    """,
    "dense_bfloat16": """
        @tf.function
        def f(x, w, b):
            return tf.nn.elu(tf.nn.bias_add(x @ w, b))
        f(tf.ones([4, 8], tf.bfloat16), tf.ones([8, 16], tf.bfloat16), tf.ones([16], tf.bfloat16))
    """,
    "swish": """
        @tf.function
        def f(x):
            return x * tf.sigmoid(x)
        f(tf.random.normal([4, 8]))
    """,
    "mish": """
        @tf.function
        def f(x):
            return x * tf.tanh(tf.math.softplus(x))
        f(tf.random.normal([4, 8]))
    """,
    "layer_norm": """
        gamma = tf.Variable(tf.ones([8]))
        beta = tf.Variable(tf.zeros([8]))
        @tf.function
        def f(x):
            mean, variance = tf.nn.moments(x, [-1], keepdims=True)
            return tf.nn.batch_normalization(x, mean, variance, beta, gamma, 1e-3)
        f(tf.random.normal([2, 4, 8]))
    """,
    "batch_norm_training": """
        @tf.function
        def f(x, scale, offset):
            y, mean, variance = tf.compat.v1.nn.fused_batch_norm(x, scale, offset)
            return tf.nn.relu(y), mean, variance
        f(tf.random.normal([2, 8, 8, 4]), tf.ones([4]), tf.zeros([4]))
    """,
    "conv_batch_norm_inference": """
        @tf.function
        def f(x, k, scale, offset, mean, variance):
            y = tf.nn.conv2d(x, k, 1, "SAME")
            return tf.nn.relu(tf.compat.v1.nn.fused_batch_norm(y, scale, offset, mean, variance, is_training=False)[0])
        f(tf.ones([2, 8, 8, 3]), tf.ones([3, 3, 3, 4]), tf.ones([4]), tf.zeros([4]), tf.zeros([4]), tf.ones([4]))
    """,
    "attention": """
        @tf.function
        def f(q, k, v, mask):
            return tf.nn.softmax(tf.matmul(q, k, transpose_b=True) * 0.35 + mask) @ v
        shape = [2, 2, 4, 8]
        f(tf.random.normal(shape), tf.random.normal(shape), tf.random.normal(shape), tf.zeros([2, 1, 4, 4]))
    """,
    "einsum_transpose": """
        @tf.function
        def f(x, w):
            return tf.transpose(tf.einsum("bsd,dh->bsh", x, w), [0, 2, 1])
        f(tf.random.normal([2, 4, 8]), tf.random.normal([8, 3]))
    """,
    "transpose_into_matmul": """
        @tf.function
        def f(a, b):
            return tf.matmul(tf.transpose(a), b)
        f(tf.random.normal([8, 4]), tf.random.normal([8, 3]))
    """,
    "dense_gradient": """
        w = tf.Variable(tf.random.normal([8, 3]))
        b = tf.Variable(tf.zeros([3]))
        @tf.function
        def f(x, labels):
            with tf.GradientTape() as tape:
                logits = tf.nn.bias_add(x @ w, b)
                loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
            dw, db = tape.gradient(loss, [w, b])
            w.assign_sub(0.1 * dw)
            b.assign_sub(0.1 * db)
            return loss
        f(tf.random.normal([4, 8]), tf.constant([0, 1, 2, 1]))
    """,
    "conv_gradient": """
        @tf.function
        def f(x, k):
            with tf.GradientTape() as tape:
                tape.watch([x, k])
                y = tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(x, k, 1, "SAME")), 2, 2, "VALID")
                loss = tf.reduce_sum(tf.square(y))
            return tape.gradient(loss, [x, k])
        f(tf.random.normal([2, 8, 8, 3]), tf.random.normal([3, 3, 3, 4]))
    """,
    "tape_outside_function": """
        w = tf.Variable(tf.random.normal([8, 3]))
        @tf.function
        def f(x):
            return tf.reduce_sum(tf.sigmoid(x @ w))
        with tf.GradientTape() as tape:
            loss = f(tf.random.normal([4, 8]))
        tape.gradient(loss, w)
    """,
    "nested_functions": """
        @tf.function
        def product(x, w):
            return x @ w
        @tf.function
        def f(x, w, b):
            return tf.nn.relu(tf.nn.bias_add(product(x, w), b))
        f(tf.random.normal([4, 8]), tf.random.normal([8, 3]), tf.ones([3]))
    """,
    "folded_constants": """
        @tf.function
        def f(x):
            table = tf.reshape(tf.sin(tf.range(16.0)), [4, 4])
            return x + tf.matmul(table, table)
        f(tf.random.normal([4, 4]))
    """,
    "simplified_arithmetic": """
        @tf.function
        def f(x, y):
            tf.cos(x)
            return tf.math.log(1.0 + tf.pow(x * 1.0, 2.0)) / tf.sqrt(y) + 0.0
        f(tf.random.normal([4, 4]), tf.ones([4, 4]))
    """,
    "unary_chain": """
        @tf.function
        def f(x):
            return tf.tanh(tf.exp(tf.sqrt(tf.abs(x))))
        f(tf.random.normal([4, 4]))
    """,
    "cond": """
        @tf.function
        def f(x):
            return tf.cond(tf.reduce_sum(x) > 0, lambda: x @ x, lambda: tf.nn.softmax(x))
        f(tf.ones([4, 4]))
    """,
    "while_loop": """
        @tf.function
        def f(x, w, steps):
            return tf.while_loop(lambda i, h: i < steps, lambda i, h: (i + 1, tf.tanh(h @ w)), (0, x))[1]
        f(tf.random.normal([2, 4]), tf.random.normal([4, 4]), tf.constant(3))
    """,
    "map_fn": """
        @tf.function
        def f(x):
            return tf.map_fn(lambda row: tf.cumsum(tf.nn.softmax(row)), x)
        f(tf.random.normal([3, 4]))
    """,
    "embedding_dropout": """
        table = tf.Variable(tf.random.normal([10, 4]))
        @tf.function
        def f(ids):
            return tf.reduce_mean(tf.nn.dropout(tf.nn.embedding_lookup(table, ids), 0.5), 1)
        f(tf.constant([[1, 2, 3], [4, 5, 6]]))
    """,
    "image_preparation": """
        @tf.function
        def f(image):
            resized = tf.image.resize(tf.cast(image, tf.float32) / 255.0, [4, 4])
            return tf.image.per_image_standardization(tf.image.flip_left_right(resized))
        f(tf.ones([8, 8, 3], tf.uint8))
    """,
    "jit_compiled": """
        @tf.function(jit_compile=True)
        def f(x, w):
            return tf.nn.relu(x @ w)
        f(tf.random.normal([4, 8]), tf.random.normal([8, 3]))
    """,
}
MODELS = {
    "keras_cnn_predict": """
        model = keras.Sequential([
            keras.Input((8, 8, 3)),
            keras.layers.Conv2D(4, 3, activation="relu"),
            keras.layers.BatchNormalization(),
            keras.layers.MaxPooling2D(),
            keras.layers.Flatten(),
            keras.layers.Dense(3, activation="softmax"),
        ])
        model.predict(np.ones((2, 8, 8, 3), "float32"), verbose=0)
    """,
    "keras_cnn_fit": """
        model = keras.Sequential([
            keras.Input((8, 8, 3)),
            keras.layers.Conv2D(4, 3, padding="same", activation="relu"),
            keras.layers.AveragePooling2D(2),
            keras.layers.DepthwiseConv2D(3, activation="swish"),
            keras.layers.GlobalAveragePooling2D(),
            keras.layers.Dense(1),
        ])
        model.compile("sgd", "mse")
        model.fit(np.ones((2, 8, 8, 3), "float32"), np.ones((2, 1), "float32"), verbose=0)
    """,
    "keras_mlp_fit": """
        model = keras.Sequential([
            keras.Input((8,)),
            keras.layers.Dense(16, activation="relu"),
            keras.layers.Dropout(0.2),
            keras.layers.Dense(3, activation="softmax"),
        ])
        model.compile("adam", "sparse_categorical_crossentropy")
        model.fit(np.ones((4, 8), "float32"), np.array([0, 1, 2, 1]), verbose=0)
    """,
    "keras_lstm_predict": """
        model = keras.Sequential([
            keras.Input((5,), dtype="int32"),
            keras.layers.Embedding(10, 4),
            keras.layers.LSTM(4),
            keras.layers.Dense(1, activation="sigmoid"),
        ])
        model.predict(np.ones((2, 5), "int32"), verbose=0)
    """,
    "keras_attention_predict": """
        x = keras.Input((4, 8))
        y = keras.layers.LayerNormalization()(x + keras.layers.MultiHeadAttention(2, 4)(x, x))
        model = keras.Model(x, keras.layers.Dense(8, activation="gelu")(y))
        model.predict(np.ones((2, 4, 8), "float32"), verbose=0)
    """,
}
CASES = [(name, "import tensorflow as tf\n" + textwrap.dedent(text)) for name, text in FUNCTIONS.items()]
CASES += [(name, "import keras\nimport numpy as np\n" + textwrap.dedent(text)) for name, text in MODELS.items()]


def profiled_ops(folder):
    """The ops of the profile in a folder, but for those that lie within the execution of a single eager op."""
    from tensorflow.tsl.profiler.protobuf import xplane_pb2

    (path,) = glob.glob(os.path.join(folder, "**", "*.xplane.pb"), recursive=True)
    with open(path, "rb") as file:
        space = xplane_pb2.XSpace.FromString(file.read())
    ops = set()
    for plane in space.planes:
        for thread in plane.lines:
            eager_until = 0
            for event in sorted(thread.events, key=lambda event: event.offset_ps):
                about = plane.event_metadata[event.metadata_id]
                stats = {plane.stat_metadata[stat.metadata_id].name: stat.int64_value for stat in event.stats}
                is_op = re.fullmatch(r"[^: ]+:(_?[A-Z]\w*)", about.name)
                if about.name == "EagerExecute" and not stats["is_func"]:
                    eager_until = max(eager_until, event.offset_ps + event.duration_ps)
                elif is_op and event.offset_ps >= eager_until:
                    ops.add(is_op[1])
    return sorted(ops)


def run_cases(start):
    import keras
    import tensorflow as tf
    from tensorflow.python.eager import context

    for name, code in CASES[start:]:
        keras.backend.clear_session()
        context._reset_context()
        with tempfile.TemporaryDirectory() as folder:
            # AutoGraph needs the source in a file.
            path = os.path.join(folder, name + ".py")
            with open(path, "w") as file:
                file.write(code)
            mark("begin")
            with tf.profiler.experimental.Profile(folder):
                runpy.run_path(path, run_name="__main__")
            mark("ran " + json.dumps(profiled_ops(folder)))


def kernels(setting):
    found = {}
    for number, log in enumerate(logs(__file__, CASES, setting)):
        name, code = CASES[number]
        during, ran, after = log.partition("\n@@ ran ")
        if ran:
            ops = re.findall(r"Instantiating kernel for node: \{\{node .*?\}\} = (\w+)\[", during)
            found[name] = {"code": code, "ops": sorted(set(ops)), "profiled": json.loads(after.splitlines()[0])}
        else:
            print(f"oneDNN={setting}: {name} failed: {log[-500:]}")
    return found


if __name__ == "__main__":
    main(run_cases, kernels)
