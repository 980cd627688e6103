"""Whether every public function really runs on the CPU with each of 11 dtypes: `python every_function.py OUT.json`.

The first tensor argument always has the dtype, and so do the other data arguments: those written as a name of SHAPES.
Forms of the call are tried until one runs with some dtype. If none does, the function counts only if it is reported as
unimplemented. A function that crashes or hangs is left out, and named on standard error.
"""

import inspect
import itertools
import json
import multiprocessing
import os
import re
import resource
import sys
import tempfile

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_registry

DTYPES = ["float16", "bfloat16", "float32", "float64", "int8", "int32", "int64", "uint8", "complex64", "bool", "string"]
MODULES = """
    tf tf.math tf.nn tf.linalg tf.image tf.signal tf.bitwise tf.strings tf.random tf.sets tf.debugging tf.quantization
    tf.raw_ops
"""
# Patterns of names that use files, connections or other devices, block, print, abort, change settings or take no data.
SKIPPED = """
    Abort Collective Nccl AllToAll CrossReplica Queue Save Write Recv Send Rpc Remote Dataset DataService Iterator TPU
    Xla SparseCore Minibatch DTensor Worker Print File Read Restore Load Checkpoint Vocab ^Debug Barrier Stage Unstage
    ^Map ^OrderedMap ^Batch$ BatchFunction Unbatch Mutex Accumulator PyFunc Infeed Outfeed Session Immutable
    ^print$ ^load_ ^set_(seed|global|log) ^enable_ ^disable_ ^register_ ^import_ _scope$ ^device$ ^control_dependencies$
    function$ ^(custom|no)_gradient$ ^grad_pass_through$ ^recompute_grad$ ^as_dtype$
"""
SHAPES = {
    "m": (4, 4),
    "v": (4,),
    "i": (4, 4, 4, 4),
    "volume": (4, 4, 4, 4, 4),
    "cube": (4, 4, 4),
    "s": (),
    "rgb": (4, 4, 4, 3),
    "gray": (4, 4, 4, 1),
}
# Names of parameters, with the values to try. `{x}` is the data, and the other fields are lists as long as its rank.
TABLE = {
    "axis dim dimension seq_dim seq_axis": ["0", "[0]"],
    "axes reduction_indices reduction_axes": ["[0]", "1"],
    "shape dims": ["{shape}", "[-1]", "[4]", "[False, True]"],
    "input_sizes filter_sizes input_shape orig_input_shape output_shape input_size": ["{shape}"],
    "strides stride rates dilations": ["{ones}", "1"],
    "ksize ksizes sizes window_shape": ["{window}", "[2, 2]"],
    "pooling_ratio": ["[1.0, 1.5, 1.5, 1.0]"],
    "padding": ["'SAME'", "'VALID'"],
    "paddings crops": ["{pairs}", "[[0, 0], [0, 0]]"],
    "data_format": ["'NHWC'"],
    "mode": ["'REFLECT'"],
    "block_shape": ["[2, 2]"],
    "size crop_size": ["[2, 2]", "{twos}", "4"],
    "begin": ["{zeros}"],
    "end multiples": ["{twos}"],
    "perm": ["{backwards}"],
    "indices ids i": ["[0, 1, 2, 3]", "[[0], [1], [2], [3]]"],
    "segment_ids partitions box_ind box_indices targets": ["[0, 0, 1, 1]"],
    "labels": ["{x}", "[0, 0, 1, 1]"],
    "seq_lengths sequence_length": ["[1, 2, 3, 4]"],
    "mask": ["[True, False, True, True]"],
    "size_splits ranks": ["[1, 3]"],
    "fft_length": ["[4]", "[4, 4]", "[4, 4, 4]"],
    "seed": ["[1, 2]", "1"],
    "k": ["1", "0"],
    "shift num_lower num_upper offset_height offset_width pos rank num_true": ["1"],
    "num num_segments depth range_max frame_length num_bits": ["4"],
    "block_size num_split num_or_size_splits num_partitions num_samples num_sampled num_buckets num_classes": ["2"],
    "target_height target_width": ["2", "6"],
    "max_output_size frame_step len n N num_results repeats beam_width top_paths": ["2"],
    "num_rows num_cols": ["-1"],
    "rate": ["0.5", "2"],
    "delta max_delta contrast_factor saturation_factor central_fraction lower max_val": ["0.5", "s"],
    "iou_threshold score_threshold overlap_threshold soft_nms_sigma": ["s", "0.5"],
    "upper": ["1.5"],
    "epsilon variance_epsilon l2_regularizer": ["0.001", "s"],
    "min": ["[0.0, 0.0, 0.0, 0.0]", "0.0"],
    "max": ["[6.0, 6.0, 6.0, 6.0]", "6.0"],
    "min_range input_min min_jpeg_quality": ["0"],
    "max_range input_max max_jpeg_quality jpeg_quality": ["6"],
    "boundaries": ["[0.0, 1.5]"],
    "mean variance offset scale bias biases scores m v beta gamma": ["v", "{x}", "s"],
    "clip_norm clip_value_min clip_value_max padding_value constant_values on_value off_value default_value": ["s"],
    "filter filters": ["{x}", "cube"],
    "boxes": ["m", "cube"],
    "dtype type DstT out_type Tout T": ["tf.float32", "tf.int32", "tf.quint8"],
    "unique scale_after_normalization pred": ["False"],
    "pattern rewrite sep message": ["'1'"],
    "input_encoding output_encoding": ["'UTF-8'"],
    "equation": ["'ij,jk->ik'"],
    "fn": ["lambda *given: given[0]"],
}
CHOICES = {name: values for names, values in TABLE.items() for name in names.split()}
NOT_TENSORS = {"fn", "equation", "dtype"}
TAKE_LISTS = """
    accumulate_n add_n clip_by_global_norm concat dynamic_stitch global_norm identity_n join parallel_stack shape_n
    stack tuple
"""
OTHER_DATA = ["{x}", "v", "s"]
MOST_PARAMETERS = 8
MOST_COMBINATIONS = 12
SECONDS_PER_FUNCTION = 20


def required(name):
    parameters = inspect.signature(eval(name)).parameters.values()
    return [p.name for p in parameters if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]


def takes_plain_tensors(op):
    inputs = op_def_registry.get(op).input_arg
    return bool(inputs) and not any(given.is_ref or given.type in (tf.resource, tf.variant) for given in inputs)


def functions():
    skipped = re.compile("|".join(SKIPPED.split()))
    for module in MODULES.split():
        for name, thing in sorted(vars(eval(module)).items()):
            if name.startswith("_") or skipped.search(name) or not callable(thing) or inspect.isclass(thing):
                continue
            if module == "tf.raw_ops" and not takes_plain_tensors(name):
                continue
            parameters = required(module + "." + name)
            if set(parameters) - NOT_TENSORS and len(parameters) <= MOST_PARAMETERS:
                yield module + "." + name


def fields(data):
    shape = list(SHAPES[data])
    rank = len(shape)
    return {
        "x": data,
        "shape": shape,
        "zeros": [0] * rank,
        "ones": [1] * rank,
        "twos": [2] * rank,
        "pairs": [[1, 1]] * rank,
        "window": [1, *[2] * (rank - 2), 1],
        "backwards": list(reversed(range(rank))),
    }


def takes_list(name):
    module, _, last = name.rpartition(".")
    if module != "tf.raw_ops":
        return last in TAKE_LISTS.split()
    first = op_def_registry.get(last).input_arg[0]
    return bool(first.number_attr or first.type_list_attr)


def data_for(name):
    """The names of SHAPES to try. Convolutions and pools get their own rank first, since some abort on others."""
    if not re.search("conv(?!ert)|pool", name.lower()):
        return list(SHAPES)
    likeliest = "volume" if "3d" in name.lower() else "cube" if "1d" in name.lower() else "i"
    return sorted(SHAPES, key=lambda data: data != likeliest)


def forms(name):
    """The calls to try, the likeliest first."""
    parameters = required(name)
    first = next(parameter for parameter in parameters if parameter not in NOT_TENSORS)
    first_data = ["[{x}, {x}]" if takes_list(name) else "{x}"]
    choices = [first_data if parameter == first else CHOICES.get(parameter, OTHER_DATA) for parameter in parameters]
    picks = sorted(itertools.product(*(range(len(values)) for values in choices)), key=sum)
    for pick in picks[:MOST_COMBINATIONS]:
        arguments = ", ".join(f"{p}={values[n]}" for p, values, n in zip(parameters, choices, pick))
        for data in data_for(name):
            yield f"{name}({arguments.format(**fields(data))})"


def tensors(dtype):
    """Ones of each shape, with twos on the diagonals of square matrices, which makes them positive definite."""
    found = {"tf": tf}
    for name, shape in SHAPES.items():
        values = np.ones(shape, "int32")
        if shape[-2:] == (4, 4):
            values += np.eye(4, dtype="int32")
        found[name] = tf.as_string(values) if dtype == "string" else tf.cast(values, dtype)
    return found


def error_of(call, names):
    try:
        eval(call, names)
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:200]}"
    return None


def is_unimplemented(error):
    """A cast to or from strings is unimplemented too, which says nothing of the function as a whole."""
    return error.startswith("UnimplementedError") and not re.search(r"Cast \w+ to", error)


def outcome(name, scopes):
    unimplemented = None
    for call in forms(name):
        errors = {dtype: error_of(call, names) for dtype, names in scopes.items()}
        if None in errors.values():
            return {"call": call, "errors": errors}
        if not unimplemented and any(map(is_unimplemented, errors.values())):
            unimplemented = {"call": call, "errors": errors}
    return unimplemented


def work(names, folder, sender):
    os.chdir(folder)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    tf.config.set_visible_devices([], "GPU")
    scopes = {dtype: tensors(dtype) for dtype in DTYPES}
    for name in names:
        sender.send(outcome(name, scopes))


def answers(names, folder):
    """The outcomes that one child gives before it ends or hangs. Forking is safe as the parent never runs an op."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work, args=(names, folder, sender))
    child.start()
    sender.close()
    try:
        while receiver.poll(SECONDS_PER_FUNCTION):
            yield receiver.recv()
    except EOFError:
        pass
    finally:
        child.kill()
        child.join()


def outcomes(names, folder):
    found = {}
    while names:
        given = list(answers(names, folder))
        found.update((name, answer) for name, answer in zip(names, given) if answer)
        if len(given) < len(names):
            print("Crashed or hung:", names[len(given)], file=sys.stderr)
        names = names[len(given) + 1 :]
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        truth = outcomes(list(functions()), folder)
    with open(sys.argv[1], "w") as output:
        json.dump(truth, output)
