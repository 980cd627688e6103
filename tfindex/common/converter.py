"""The files in which the Lite converter says what it makes of each op."""

# Their patterns lead straight to builtin ops.
LEGALIZING_FILES = tuple(
    f"compiler/mlir/lite/transforms/{name}"
    for name in ("legalize_patterns.td", "legalize_variables.td", "legalize_tf.cc", "legalize_hashtables.cc")
)
# Theirs lead to other ops of TensorFlow first, or from one builtin to another.
LOWERING_FILES = (
    *(
        f"compiler/mlir/lite/transforms/{name}"
        for name in ("prepare_tf.cc", "prepare_patterns.td", "optimize_patterns.td", "optimize_batch_matmul.td")
    ),
    *(f"compiler/mlir/tensorflow/transforms/{name}" for name in ("einsum.cc", "lower_tf.cc", "lower_tf.td")),
    "compiler/mlir/tensorflow/transforms/canonicalize.td",
    "compiler/mlir/tensorflow/transforms/decompose_resource_ops.td",
    "compiler/mlir/tensorflow/ir/tf_ops_n_z.cc",
)
DEFINITIONS_FILE = "compiler/mlir/lite/ir/tfl_ops.td"
CONVERTER_FILES = (*LEGALIZING_FILES, *LOWERING_FILES, DEFINITIONS_FILE)
