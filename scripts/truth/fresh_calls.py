"""Fifty calls that the op ranking was not tuned on: `python fresh_calls.py OUT.json`.

Which op does each call's work is model-labelled. A label counts only if the trace shows that op running.
"""

import json
import sys

import tensorflow as tf
from tensorflow.python.framework import op_callbacks

m, v, ids = tf.eye(3) * 2, tf.constant([3.0, 1.0, 2.0]), tf.constant([0, 1, 1])
image, volume, series = tf.ones([1, 8, 8, 3]), tf.ones([1, 4, 4, 4, 1]), tf.ones([1, 8, 3])
words, sparse = tf.constant(["a b", "c"]), tf.sparse.from_dense(m)
numbers = tf.data.Dataset.range(4)

# The name, the op that does the work, and the arguments. A class is constructed, then called on the last one.
CALLS = [
    ("tf.nn.conv1d_transpose", "Conv2DBackpropInput", series, tf.ones([1, 2, 3]), [1, 8, 2], 1),
    ("tf.nn.conv3d", "Conv3D", volume, tf.ones([1, 1, 1, 1, 1]), [1] * 5, "SAME"),
    (
        "tf.nn.separable_conv2d",
        "DepthwiseConv2dNative",
        image,
        tf.ones([1, 1, 3, 1]),
        tf.ones([1, 1, 3, 2]),
        [1] * 4,
        "SAME",
    ),
    ("tf.nn.avg_pool1d", "AvgPool", series, 2, 2, "VALID"),
    ("tf.nn.erosion2d", "Dilation2D", image, tf.ones([2, 2, 3]), [1] * 4, "SAME", "NHWC", [1] * 4),
    ("tf.nn.log_softmax", "LogSoftmax", m),
    ("tf.nn.crelu", "Relu", m),
    ("tf.nn.in_top_k", "InTopKV2", ids, m, 1),
    ("tf.nn.sparse_softmax_cross_entropy_with_logits", "SparseSoftmaxCrossEntropyWithLogits", ids, m),
    ("tf.nn.ctc_greedy_decoder", "CTCGreedyDecoder", tf.ones([4, 1, 3]), [4]),
    ("tf.nn.silu", "Sigmoid", v),
    ("tf.linalg.lstsq", "Cholesky", m, m),
    ("tf.linalg.pinv", "Svd", m),
    ("tf.linalg.matrix_rank", "Svd", m),
    ("tf.linalg.logdet", "Cholesky", m),
    ("tf.linalg.cholesky_solve", "MatrixTriangularSolve", m, m),
    ("tf.linalg.trace", "MatrixDiagPartV3", m),
    ("tf.linalg.eigvals", "Eig", m),
    ("tf.linalg.matvec", "MatMul", m, v),
    ("tf.argsort", "TopKV2", v),
    ("tf.searchsorted", "LowerBound", v, v),
    ("tf.math.bincount", "DenseBincount", ids),
    ("tf.math.count_nonzero", "Sum", m),
    ("tf.math.unsorted_segment_mean", "UnsortedSegmentSum", v, ids, 2),
    ("tf.math.reduce_euclidean_norm", "EuclideanNorm", m),
    ("tf.math.log_sigmoid", "Softplus", v),
    ("tf.math.scalar_mul", "Mul", 2.0, v),
    ("tf.sequence_mask", "Less", ids, 3),
    ("tf.image.adjust_contrast", "AdjustContrastv2", image, 2.0),
    ("tf.image.crop_to_bounding_box", "Slice", image, 0, 0, 2, 2),
    ("tf.image.pad_to_bounding_box", "Pad", image, 0, 0, 9, 9),
    ("tf.image.sobel_edges", "DepthwiseConv2dNative", image),
    ("tf.image.non_max_suppression", "NonMaxSuppressionV3", tf.ones([3, 4]), v, 2),
    ("tf.image.random_hue", "AdjustHue", image, 0.1),
    ("tf.random.categorical", "Multinomial", m, 2),
    ("tf.random.poisson", "RandomPoissonV2", [2], v),
    ("tf.signal.dct", "RFFT", v),
    ("tf.signal.fftshift", "Roll", v),
    ("tf.strings.to_hash_bucket", "StringToHashBucket", words, 4),
    ("tf.strings.ngrams", "StringNGrams", words, 1),
    ("tf.sparse.reduce_sum", "SparseReduceSum", sparse),
    ("tf.sparse.transpose", "SparseReorder", sparse),
    ("tf.sets.intersection", "DenseToDenseSetOperation", [[1, 2]], [[2, 3]]),
    ("tf.data.Dataset.shuffle", "ShuffleDatasetV3", numbers, 2),
    ("tf.data.Dataset.padded_batch", "PaddedBatchDatasetV2", numbers, 2),
    ("tf.keras.layers.AveragePooling3D", "AvgPool3D", 2, volume),
    ("tf.keras.layers.ZeroPadding2D", "Pad", 1, image),
    ("tf.keras.layers.Permute", "Transpose", (2, 1), series),
    ("tf.keras.layers.Conv3DTranspose", "Conv3DBackpropInputV2", 1, 1, volume),
    ("tf.keras.layers.GlobalMaxPooling1D", "Max", series),
]


def ops_run(name, arguments):
    target = tf
    for part in name.split(".")[1:]:
        target = getattr(target, part)
    seen = set()

    def record(op, *unused, **unused_too):
        seen.add(op.decode() if isinstance(op, bytes) else op)

    op_callbacks.add_op_callback(record)
    target(*arguments[:-1])(arguments[-1]) if isinstance(target, type) else target(*arguments)
    op_callbacks.remove_op_callback(record)
    return seen


labels = {}
for name, op, *arguments in CALLS:
    seen = ops_run(name, arguments)
    if op not in seen:
        sys.exit(f"{name} ran {sorted(seen)}, not {op}")
    labels[name] = op
with open(sys.argv[1], "w") as output:
    json.dump(labels, output)
