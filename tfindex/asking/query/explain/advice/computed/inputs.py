"""Data that does not fit a model, a layer or a placeholder."""

import re

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.shapes import (
    COLOURS,
    DROP_AN_AXIS,
    LOAD_SOME_SAMPLES,
    MODEL,
    PLACEHOLDER,
    SHAPE,
    USUAL_BATCH,
    channels_cause,
    input_cause,
    shape_of,
    shown,
    two_shapes,
)
from tfindex.asking.query.explain.advice.computed.table import IN_FIT, PatternRegistry

REASONS = PatternRegistry()


@REASONS.on(
    r"expectedshape=§,foundshape=§",
    r"Expectedshape§,butinputhasincompatibleshape§",
    r"constructedwithshape§forinput.{0,400}?incompatibleshape§",
    r"Errorwhenchecking(?:model)?(?:input)?:expected\w+tohaveshape§butgotarraywithshape§",
)
def _model_input(found: re.Match[str], case: Case) -> ErrorAdvice:
    wanted, given = two_shapes(found)
    if found[0].startswith("Error") and wanted[:1] != [None]:
        wanted, given = [None, *wanted], [None, *given]
    return input_cause(MODEL, wanted, given, bool(IN_FIT.search(case.error.context)))


@REASONS.on(r"[Cc]annotfeedvalueofshape§for.{0,200}?whichhasshape['`]?§")
def _fed(found: re.Match[str], case: Case) -> ErrorAdvice:
    given, wanted = two_shapes(found)
    if "_target:" in found[0]:  # That is Keras's placeholder for the labels.
        cure = DROP_AN_AXIS if len(wanted) > len(given) else "Make the last layer's output and the labels agree."
        return ErrorAdvice(
            "labels-fed", f"The labels have the shape {shown(given)}, and the model's output {shown(wanted)}.", cure
        )
    if len(given) == 1 and len(wanted) == 2 and wanted[0] is None and given[0] not in (0, wanted[1]):
        cure = f"If they are class indices, make them one-hot: np.eye({wanted[1]})[labels]."
        return ErrorAdvice(
            "vector-fed-for-rows",
            f"The placeholder takes rows of {wanted[1]}, and got {given[0]} single numbers.",
            "Make a column of them: x[:, None]." if wanted[1] == 1 else f"{cure} Else give each sample its own row.",
        )
    return input_cause(PLACEHOLDER, wanted, given)


@REASONS.on(r"expected(?:min_)?ndim=(\d),foundndim=(\d)(?:\.Fullshapereceived:§)?")
def _layer_rank(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    wanted, given = int(found[1]), int(found[2])
    problem = f"The layer takes {wanted} axes, and got {given}" + (
        f", {shown(shape_of(found[3]))}." if found[3] else "."
    )
    is_recurrent = re.search(r"(?i)lstm|gru|rnn|bidirectional", case.error.message.squashed[:120])
    if is_recurrent and (wanted, given) == (3, 2):
        cure = (
            "If a recurrent layer comes before it, give that return_sequences=True. Else give Input and the data the "
            "shape (time steps, features), as x[..., None] does."
        )
    elif "flatten" in case.error.message.squashed[:120].lower() and given == 2:
        cure = (
            "If its input is meant to be flat already, take the Flatten out. If it follows a pretrained network, "
            "give that include_top=False and no pooling."
        )
    elif given > wanted:
        cure = (
            "If Input's shape holds the batch or the number of samples, leave that out: it is the shape of one "
            "sample. If a convolution comes before the layer, put Reshape or pooling between them."
        )
    elif wanted == 4 and given == 3:
        cure = (
            "It takes (batch, height, width, channels). Give grey images a channel axis, in Input's shape and with "
            "tf.expand_dims(x, -1); give one image a batch axis, with tf.expand_dims(x, 0)."
        )
    elif wanted == 4 and given == 2:
        cure = (
            "It takes images, and got flat features. Give a pretrained network include_top=False, take out the "
            "Flatten or Dense before it, or reshape the data to (height, width, channels)."
        )
    elif wanted == 3 and given == 2:
        cure = (
            "It takes (batch, steps, features). Give Input and the data a last axis, as x[..., None] does. If a "
            "recurrent layer comes before it, give that return_sequences=True."
        )
    elif (wanted, given) == (2, 1):
        cure = (
            "It takes (batch, features). Batch the dataset, or add an axis: x[None] for one sample, x[:, None] for "
            "one feature."
        )
    else:
        cure = (
            "Give Input and the data the axes that it needs, or put a Reshape before it. After Flatten there are only "
            "two."
        )
    return ErrorAdvice("layer-rank", problem, cure)


@REASONS.on(r"(?:(input|target):)?expected\w+tohave(\d)dimensions,butgotarraywithshape§")
def _array_rank(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    wanted, given = int(found[2]), shape_of(found[3])
    problem = f"The model takes {wanted} axes there, the batch's included, and got {shown(given)}."
    if given[:1] == [0]:
        return ErrorAdvice("array-empty", f"{problem} That array is empty.", LOAD_SOME_SAMPLES)
    if found[1] == "target":
        return ErrorAdvice("target-lacks-axis", problem, DROP_AN_AXIS) if wanted > len(given) else None
    if wanted < len(given):
        return ErrorAdvice(
            "array-extra-axis",
            problem,
            "If the extra axis has the size 1, squeeze it out. If the model takes flat features, flatten each "
            "sample. Else give the first layer a sample's whole shape.",
        )
    # Of samples that differ in length, old NumPy makes a column of objects.
    stack = "If the samples differ in length or size, pad or resize them, and stack them into one array."
    if wanted > len(given) + 1:
        return ErrorAdvice(
            "array-lacks-axes",
            f"{problem} {wanted - len(given)} are missing.",
            f"If each sample has as many values as Input's shape, reshape the data to that. {stack}",
        )
    add = (
        "If the data only lacks a channel or a feature axis, add the missing axis with x[..., None]; if it is one "
        "sample, with x[None]. If Input's shape counts the samples, leave them out of it."
    )
    return ErrorAdvice("array-lacks-axis", problem, f"{stack} {add}" if given[1:] == [1] else add)


@REASONS.on(r"expectedaxis(-?\d)ofinputshapetohavevalue(\d{1,18}),?butreceivedinputwithshape§")
def _layer_axis(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    axis, wanted, given = int(found[1]), int(found[2]), shape_of(found[3])
    if not -len(given) <= axis < len(given):
        return None
    if len(given) == 4 and wanted in COLOURS and given[axis] in COLOURS:
        return channels_cause(wanted, given[axis] or 0)
    if len(given) > 2 and axis % len(given) == 1 and given[-1] == wanted:
        cure = 'Take data_format="channels_first" out of the layers, set_image_data_format and keras.json.'
        return ErrorAdvice(
            "layer-channels-first", f"The layer takes the channels first, and {shown(given)} has them last.", cure
        )
    problem = f"The layer was built for {wanted} on axis {axis}, and got {given[axis]}, in {shown(given)}."
    if len(given) == 3 and wanted == 1 and given[1] == given[2]:
        return ErrorAdvice(
            "layer-lacks-channel",
            problem,
            "If these are grey images with no channel axis, add it: tf.expand_dims(x, -1).",
        )
    may_be_one_sample = given[0] in (wanted, None) or given[0] == USUAL_BATCH < wanted  # Keras cuts it into batches.
    if given[1:] == [1] and may_be_one_sample:
        cure = (
            f"If that is one sample of {wanted} numbers, it lacks its batch axis: write tf.expand_dims(x, 0), or "
            "batch the dataset. If each sample has one feature, give Input the shape (1,)."
        )
        return ErrorAdvice("layer-lacks-batch", problem, cure)
    if len(given) == 4 and axis in (-1, 3) and given[1] == wanted:
        cure = "If the channels stand first, put them last: tf.transpose(x, [0, 2, 3, 1]). A reshape would mix them up."
        return ErrorAdvice("layer-channels-last", problem, cure)
    return ErrorAdvice(
        "layer-axis-size",
        problem,
        "Make Input's shape and the data agree: change the shape, or resize the data. A layer that is "
        "used twice keeps its first size.",
    )


@REASONS.on(
    r"Negativedimensionsizecausedbysubtracting\d+from(?P<size>\d+)", r"Computedoutputsizewouldbe(?:zeroor)?negative"
)
def _too_small(found: re.Match[str], case: Case) -> ErrorAdvice:
    listed = re.findall(rf"(?:withinputshapes:|inputs.?shape=|inputs=[<\w.]+Tensor\(?shape=){SHAPE}", case.error.whole)
    # NumPy prints a shape with no commas, which reads as one axis here. No such input has only one.
    given = next((shape for shape in map(shape_of, listed) if len(shape) > 1), [])
    problem = f"The kernel or the pool is larger than its input{f', {shown(given)}' if given else ''}."
    if re.search(r"(?i)(conv|pool(ing)?)_?1d", case.error.context):  # Its op sees an added axis of size 1.
        return ErrorAdvice(
            "kernel-longer-than-sequence",
            "The kernel or the pool is longer than the sequence that reaches it.",
            'Use padding="same", or fewer or smaller convolutions and pools. The layer slides along the steps of '
            "(batch, steps, features): if the data has one step, give it the shape (batch, features, 1).",
        )
    if (
        len(given) == 4
        and given[0]
        and given[0] > 3
        and given[2] in COLOURS
        and given[3] == 1
        and given[1] not in COLOURS
    ):
        cure = (
            "If that is one image without a batch axis, call .batch(32) on the dataset, or write tf.expand_dims(x, "
            '0). Else use padding="same", or fewer pools.'
        )
        return ErrorAdvice("kernel-over-unbatched", problem, cure)
    if len(given) == 4 and given[1] in (1, 3) and given[2] == given[3] and (given[3] or 0) > 4:
        return ErrorAdvice(
            "kernel-over-channels",
            problem,
            f"If the {given[1]} after the batch is your number of channels, put it last, in Input's shape and in the "
            'data, and take any channels_first or dim_ordering setting out. Else use padding="same", or fewer pools.',
        )
    has_channels_first = given[1:2] == [1] and len(given) == 4 and (given[2] or 0) > 4
    may_be_the_channels = not given and found.groupdict().get("size") in ("1", "3")
    if has_channels_first or may_be_the_channels:
        cure = 'If the data has its channels first, put them last. Else use padding="same", or fewer pools.'
        return ErrorAdvice("kernel-maybe-over-channels", problem, cure)
    return ErrorAdvice(
        "kernel-too-large",
        problem,
        'If the input is smaller than the model was written for, make it larger. Else use padding="same", or '
        "fewer or smaller convolutions and pools.",
    )
