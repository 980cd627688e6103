"""What is known of TensorFlow's own plumbing, so that it need not be followed. A new release may mean a new row."""

import re
from functools import cache

from tfindex.common import dtypes
from tfindex.common.kernels import CARRIERS

OPERATOR_OPS = {
    "+": "AddV2",
    "-": "Sub",
    "*": "Mul",
    "/": "RealDiv",
    "//": "FloorDiv",
    "%": "FloorMod",
    "**": "Pow",
    "@": "MatMul",
    "<": "Less",
    "<=": "LessEqual",
    ">": "Greater",
    ">=": "GreaterEqual",
    "&": "LogicalAnd",
    "|": "LogicalOr",
    "[:]": "StridedSlice",
}
UNARY_OPS = {"-": "Neg", "~": "LogicalNot"}
OP_SIGNS = frozenset(OPERATOR_OPS | UNARY_OPS)
OP_CREATORS = frozenset({"create_op", "_create_op_internal"})  # How tf.constant makes its op, with no wrapper.
READ_VARIABLE = "ReadVariableOp"

# Ops that look only at a tensor's shape.
SHAPE_READERS = frozenset({"Shape", "ShapeN", "Rank", "Size"})
# Ops that prepare the work of others, unless a function is named after them.
PREPARING = SHAPE_READERS | CARRIERS | {"Cast", "Const", "Range", "Pack", "Fill", "Assert", "NoOp", READ_VARIABLE}
PREPARING |= {"OptionalNone", "OptionalFromValue"}

# Where the work of calling an object is written. Keras's `__call__` only leads to these.
WORK_METHODS = ("call", "update_state", "update_step", "_resource_apply_dense", "__call__")
# What a metric and a loss do around that, and what an old optimizer does for an old variable.
FINISHING_METHODS = {"update_state": "result", "call": "__call__", "_resource_apply_dense": "_apply_dense"}
GENERAL_CLASSES = frozenset({"Layer", "Operation", "Module"})  # Their `__call__` is only bookkeeping.
# The methods that Keras documents as the ones to override. A path through one is where the work is.
EXTENSION_POINTS = frozenset({"call", "train_step", "test_step", "predict_step", "update_step", "update_state"})
# What a training step is made of, in order. They are shown under it.
TRAIN_STEP_CALLS = ("compute_loss", "gradient", "apply_gradients")
CONSTRUCTORS = ("__init__", "__new__")
METADATA_METHODS = frozenset({"get_config", "from_config", "compute_output_shape", "compute_output_spec", "__repr__"})
VARIABLE_CLASS = "BaseResourceVariable"
VARIABLE_METHOD = re.compile(r"assign(_add|_sub)?|scatter_\w+|sparse_read")

CONVERSION = re.compile(r"_?(internal_)?convert_(n_|all_)?to_(?!numpy)\w*tensor\w*|asarray|_?maybe_convert_to_tensor")
MAKES_VARIABLE = re.compile(r"add_(weight|variable\w*)|get_variable|_?get_slot|_zeros_slot")
# Nearly every function passes through these, and the ops behind them say nothing about it.
PLUMBING = re.compile(
    r"constant|constant_value\w*|_?name_scope\w*|init_scope|function|symbolic_call|get_default_graph|context|device"
    r"|colocate_with|as_dtype|control_dependencies|flatten|pack_sequence_as|result_type|get_static_value"
    r"|standardize_\w+|[gs]et_keras_mask|maybe_get_static_value|deprecated_argument_lookup|__setattr__"
)
# What these tests give on one CPU, outside a tf.function, with dense tensors.
DEFAULT_PREDICATE_RESULTS = {
    **dict.fromkeys(("executing_eagerly_outside_functions", "forward_compatible", "resource_variables_enabled"), True),
    **dict.fromkeys(("any_symbolic_tensors", "is_keras_tensor", "is_ragged", "is_sparse", "is_nested"), False),
    **dict.fromkeys(
        ("in_tf_graph", "inside_function", "has_strategy", "in_stateless_scope", "in_symbolic_scope"), False
    ),
    **dict.fromkeys(("cudnn_ok", "_is_gpu_available", "is_dtensor", "is_auto_dtype_conversion_enabled"), False),
}
TRUE_SINCE_2 = frozenset({"executing_eagerly", "tf2.enabled", "control_flow_v2_enabled", "EnableControlFlowV2"})
DEFAULT_STRING_RESULTS = {
    "backend": "tensorflow",
    "image_data_format": "channels_last",
    "standardize_data_format": "channels_last",
}
RESULTS_FOR_A_NUMBER = {"is_tensor": "False", "is_tf_type": "False", "ndim": "0", "zeros_like": "0"}
PASS_THROUGH_FUNCTIONS = frozenset({"standardize_padding", "standardize_data_format"})
TENSOR_CLASS = re.compile(r"(Eager|Symbolic)?Tensor|Value|NativeObject")
UNUSUAL_CLASS = re.compile(
    r".*(Sparse|Ragged|IndexedSlices|KerasTensor|Weak|Composite|Distributed|PerReplica|Structured).*"
)
# Parameters that hold Python values, though they have no default.
PLAIN_PARAMETER = re.compile(
    r"(.*_)?(axis|axes|shape|size|strides?|padding|name|dtype|type|fn|func|function|num|rank|dims?|k|n|op|seed|path)"
    r"|num_.*|self|cls|ksize|units|filters?_?size|depth|config|perm|equation|subscripts"
)
SAME_DTYPE_PARAMETERS = {
    "x": "y",
    "a": "b",
    "x1": "x2",
    "matrix": "rhs",
    "input": "filters",
}  # They take the same dtype.

# A set of cases is a number. Each dtype that the first argument may have is one bit. One more bit is the typical
# case, in which every tensor is float32 and has a known shape: it decides which branches count as usual.
TYPICAL = 1 << len(dtypes.KNOWN)
ANY_DTYPE = 2 * TYPICAL - 1


@cache
def is_conversion(name: str) -> bool:
    return CONVERSION.fullmatch(name) is not None


@cache
def is_not_followed(name: str) -> bool:
    """What a function of this name does is known, or says nothing about ops."""
    return name in DEFAULT_PREDICATE_RESULTS or any(
        one.fullmatch(name) for one in (PLUMBING, CONVERSION, MAKES_VARIABLE)
    )


def dtype_bits(*prefixes: str) -> int:
    return sum(1 << bit for bit, name in enumerate((*dtypes.KNOWN, "float32")) if name.startswith(prefixes))


DTYPE_TESTS = {
    "is_complex": dtype_bits("complex"),
    "is_floating": dtype_bits("float", "bfloat"),
    "is_integer": dtype_bits("int", "uint"),
    "is_unsigned": dtype_bits("uint"),
    "is_bool": dtype_bits("bool"),
    "is_quantized": dtype_bits("q"),
    "is_numeric": ANY_DTYPE & ~dtype_bits("bool", "string", "resource", "variant"),
}
# They test, steer or keep house around other work. One stands for a function only as its namesake.
BOOKKEEPING_OPS = frozenset(
    {"All", "Any", "Equal", "NotEqual", "Less", "LessEqual", "Greater", "GreaterEqual", "LogicalAnd", "LogicalOr"}
    | {"NoOp", "Identity", "Shape", "ExpandDims", "AssignVariableOp", "VarHandleOp", "StatelessRandomUniformV2"}
    | {"SymbolicGradient", "Placeholder"}
)
