"""Old Keras clipped a probability to 1e-7 before a cross-entropy. Later releases go back to the logits instead.

A confident wrong prediction then gives a larger loss, and a gradient where it gave none. Keras 2.2 always clipped. From
then until TensorFlow 2.3, it still clipped an eager tensor, and a softmax activation with more than two axes.

No argument brings that back, so the edit replaces the one function of tf_keras that finds the logits.
"""

import re
from typing import NamedTuple

from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.setups import Setup
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.dating.sources import has_its_own_keras
from tfindex.common.history.releases import numbers_of
from tfindex.making.extract.python import facts as kinds

LAST_KERAS_THAT_ALWAYS_CLIPS, LAST_TENSORFLOW_THAT_ALWAYS_CLIPS = (2, 2), (1, 13)
LAST_TENSORFLOW_THAT_CLIPS = (2, 3)
FINDS_LOGITS = "tf_keras.src.backend._get_logits"
# Each comment is inside the brackets, since the user's next statement may follow on the same line.
CLIPS_ALWAYS = """ = lambda p, from_logits, *_: (
    # Cross-entropy clips the probability p, as the old Keras did.
    (p, from_logits)
)"""
CLIPS_ALWAYS_WITH_BINARY = """ = lambda p, from_logits, op, _, K={module}: (
    # Cross-entropy clips the probability p, as the old Keras did. A binary one then goes back to logits.
    (K.log(q := K.clip(p, K.epsilon(), 1 - K.epsilon())) - K.log(1 - q), True)
    if op == "Sigmoid" and not from_logits
    else (p, from_logits)
)"""
CLIPS_IF_EAGER = """ = lambda p, from_logits, op, _: (
    # Cross-entropy clips the probability p if it is an eager tensor, as the old Keras did.
    (p, from_logits) if from_logits or not hasattr(p, "op") or p.op.type != op else (p.op.inputs[0], True)
)"""
CLIPS_IF_EAGER_OR_OVER_TWO_AXES = """ = lambda p, from_logits, op, _: (
    # Cross-entropy clips the probability p if it is eager, or a softmax with over two axes, as the old Keras did.
    (p, from_logits)
    if from_logits or not hasattr(p, "op") or p.op.type != op or (op == "Softmax" and p.shape.rank != 2)
    else (p.op.inputs[0], True)
)"""
PREDICTS_FOR_EACH = re.compile(r"TimeDistributed|UpSampling|Conv\dDTranspose")
ADDS_AXES = re.compile(r"Conv|Embedding|Reshape")
REMOVES_AXES = re.compile(r"Flatten|Global\w*Pool|LSTM|GRU|RNN")


class ClippingEdit(NamedTuple):
    """`replacement` follows the name `FINDS_LOGITS` in each of the modules."""

    replacement: str
    modules: set[Module]


def always_clips(setup: Setup) -> bool:
    if has_its_own_keras(setup):
        return setup.keras_numbers <= LAST_KERAS_THAT_ALWAYS_CLIPS
    return numbers_of(setup.tensorflow.name) <= LAST_TENSORFLOW_THAT_ALWAYS_CLIPS


def clipping_edit(program: UserProgram, setup: Setup, is_graph_mode: bool) -> ClippingEdit | None:
    """For the modules that call one of Keras's cross-entropies, or compile a model where a string names one."""
    if not always_clips(setup) and numbers_of(setup.tensorflow.name) > LAST_TENSORFLOW_THAT_CLIPS:
        return None
    if FINDS_LOGITS.rpartition(".")[2] in program.evaluation.stored:
        return None
    strings = program.strings
    named_losses = [text for text in strings if text.endswith("_crossentropy")]
    losses = [use for use in program.uses if "keras" in use.name and "crossentropy" in use.last_name.lower()]
    compiling = program.uses_named("compile") if named_losses else []
    modules = {use.module for use in [*compiling, *losses]}
    if not modules:
        return None
    if always_clips(setup):
        has_binary = any("binary" in name.lower() for name in [*named_losses, *(use.last_name for use in losses)])
        return ClippingEdit(CLIPS_ALWAYS_WITH_BINARY if has_binary else CLIPS_ALWAYS, modules)
    has_keras_softmax = "softmax" in strings or any(_is_keras_softmax(use, setup) for use in program.uses)
    if has_keras_softmax and _may_output_over_two_axes(program):
        return ClippingEdit(CLIPS_IF_EAGER_OR_OVER_TWO_AXES, modules)
    has_probabilities = bool({"softmax", "sigmoid"} & strings or program.uses_named("softmax", "sigmoid", "Softmax"))
    if has_probabilities and not is_graph_mode and _may_be_eager(program, losses):
        return ClippingEdit(CLIPS_IF_EAGER, modules)
    return None


def _is_keras_softmax(use: ApiUse, setup: Setup) -> bool:
    """Whether it skipped the op Softmax for over two axes. The activation did, and so did the keras package's layer."""
    return use.name.endswith("activations.softmax") or (use.last_name == "Softmax" and has_its_own_keras(setup))


def _may_output_over_two_axes(program: UserProgram) -> bool:
    """As a model does that predicts for each time step, or for each pixel."""
    calls = [use for use in program.uses if use.arguments is not None]
    if "return_sequences" in program.keywords or any(PREDICTS_FOR_EACH.search(use.last_name) for use in calls):
        return True
    if any(REMOVES_AXES.search(use.last_name) for use in calls):
        return False
    return any(ADDS_AXES.search(use.last_name) or _may_take_several_axes(use) for use in calls)


def _may_take_several_axes(use: ApiUse) -> bool:
    """Whether it gives an input's shape as anything but `(n,)`."""
    shape = use.argument("shape", 0) if use.last_name == "Input" else use.argument("input_shape")
    if shape is None:
        return False
    step = use.module.step(shape)
    return step.kind != kinds.ITEMS or len(step.operands) > 1


def _may_be_eager(program: UserProgram, losses: list[ApiUse]) -> bool:
    """Whether the program itself may take a cross-entropy of probabilities, outside the graph that `fit` builds."""
    compiled = {(use.module, use.argument("loss", 1)) for use in program.uses_named("compile")}
    for use in losses:
        made_at = use.module.calls.get(use.at, use.at)
        if not use.is_import and (use.module, made_at) not in compiled:
            return True
    return False
