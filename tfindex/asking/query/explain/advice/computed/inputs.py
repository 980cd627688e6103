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
    labels_and_output,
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
        cure = (
            DROP_AN_AXIS if len(wanted) > len(given) else "Give the last layer's output and the labels the same shape."
        )
        return ErrorAdvice("labels-fed", f"{labels_and_output(given, wanted)}.", cure)
    if len(given) == 1 and len(wanted) == 2 and wanted[0] is None and given[0] not in (0, wanted[1]):
        cure = f"If the numbers are class indices, make them one-hot: np.eye({wanted[1]})[labels]."
        return ErrorAdvice(
            "vector-fed-for-rows",
            f"The placeholder needs rows of {wanted[1]} values, but got {given[0]} single numbers.",
            "Reshape them to a column: x[:, None]."
            if wanted[1] == 1
            else f"{cure} Otherwise, give each sample its own row.",
        )
    return input_cause(PLACEHOLDER, wanted, given)


@REASONS.on(r"expected(?:min_)?ndim=(\d),foundndim=(\d)(?:\.Fullshapereceived:§)?")
def _layer_rank(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    wanted, given = int(found[1]), int(found[2])
    problem = f"The layer needs {wanted} axes, but got {given}" + (
        f", {shown(shape_of(found[3]))}." if found[3] else "."
    )
    is_recurrent = re.search(r"(?i)lstm|gru|rnn|bidirectional", case.error.message.squashed[:120])
    if is_recurrent and (wanted, given) == (3, 2):
        cure = (
            "If a recurrent layer comes before this layer, set return_sequences=True on the earlier layer. "
            "Otherwise, give Input and the data the shape (time steps, features), for example with x[..., None]."
        )
    elif "flatten" in case.error.message.squashed[:120].lower() and given == 2:
        cure = (
            "If the input should already be flat, remove the Flatten layer. If Flatten follows a pretrained network, "
            "create that network with include_top=False and no pooling."
        )
    elif given > wanted:
        cure = (
            "Input's shape is the shape of one sample. If it includes the batch size or the number of samples, "
            "remove that size. If a convolution comes before the layer, put Reshape or pooling between them."
        )
    elif wanted == 4 and given == 3:
        cure = (
            "The layer needs (batch, height, width, channels). For grey images, add a channel axis to Input's shape, "
            "and to the data with tf.expand_dims(x, -1). For a single image, add a batch axis with "
            "tf.expand_dims(x, 0)."
        )
    elif wanted == 4 and given == 2:
        cure = (
            "The layer needs images, but got flat features. Set include_top=False on a pretrained network, or remove "
            "the Flatten or Dense before this layer, or reshape the data to (height, width, channels)."
        )
    elif wanted == 3 and given == 2:
        cure = (
            "The layer needs (batch, steps, features). Add a last axis to Input and to the data, for example with "
            "x[..., None]. If a recurrent layer comes before this layer, set return_sequences=True on the earlier "
            "layer."
        )
    elif (wanted, given) == (2, 1):
        cure = (
            "The layer needs (batch, features). Batch the dataset, or add an axis: x[None] for one sample, "
            "x[:, None] for one feature."
        )
    else:
        cure = (
            "Give Input and the data the axes that the layer needs, or put a Reshape before the layer. After "
            "Flatten, there are only two axes."
        )
    return ErrorAdvice("layer-rank", problem, cure)


@REASONS.on(r"(?:(input|target):)?expected\w+tohave(\d)dimensions,butgotarraywithshape§")
def _array_rank(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    wanted, given = int(found[2]), shape_of(found[3])
    problem = f"The model needs {wanted} axes there, including the batch axis, but got {shown(given)}."
    if given[:1] == [0]:
        return ErrorAdvice("array-empty", f"{problem} That array is empty.", LOAD_SOME_SAMPLES)
    if found[1] == "target":
        return ErrorAdvice("target-lacks-axis", problem, DROP_AN_AXIS) if wanted > len(given) else None
    if wanted < len(given):
        return ErrorAdvice(
            "array-extra-axis",
            problem,
            "If the extra axis has the size 1, remove it with squeeze. If the model needs flat features, flatten "
            "each sample. Otherwise, give the first layer the full shape of one sample.",
        )
    # Of samples that differ in length, old NumPy makes a column of objects.
    stack = "If the samples differ in length or size, pad or resize them, and stack them into one array."
    if wanted > len(given) + 1:
        return ErrorAdvice(
            "array-lacks-axes",
            f"{problem} {wanted - len(given)} are missing.",
            f"If each sample has as many values as Input's shape, reshape the data to that shape. {stack}",
        )
    add = (
        "If only a channel axis or a feature axis is missing, add it with x[..., None]. If the data is one sample, "
        "use x[None]. If Input's shape includes the number of samples, remove that number."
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
        cure = 'Remove data_format="channels_first" from the layers, from set_image_data_format and from keras.json.'
        return ErrorAdvice(
            "layer-channels-first", f"The layer expects the channels first, but {shown(given)} has them last.", cure
        )
    problem = f"The layer was built for size {wanted} on axis {axis}, but got size {given[axis]} in {shown(given)}."
    if len(given) == 3 and wanted == 1 and given[1] == given[2]:
        return ErrorAdvice(
            "layer-lacks-channel",
            problem,
            "If these are grey images with no channel axis, add it: tf.expand_dims(x, -1).",
        )
    may_be_one_sample = given[0] in (wanted, None) or given[0] == USUAL_BATCH < wanted  # Keras cuts it into batches.
    if given[1:] == [1] and may_be_one_sample:
        cure = (
            f"If the data is one sample of {wanted} numbers, it needs a batch axis: write tf.expand_dims(x, 0), or "
            "batch the dataset. If each sample has one feature, give Input the shape (1,)."
        )
        return ErrorAdvice("layer-lacks-batch", problem, cure)
    if len(given) == 4 and axis in (-1, 3) and given[1] == wanted:
        cure = (
            "If the channels come first, put them last: tf.transpose(x, [0, 2, 3, 1]). A reshape would put the "
            "values in the wrong order."
        )
        return ErrorAdvice("layer-channels-last", problem, cure)
    return ErrorAdvice(
        "layer-axis-size",
        problem,
        "Input's shape must match the data. Change the shape, or resize the data. If you use a layer twice, it keeps "
        "the size from its first call.",
    )


@REASONS.on(
    r"Negativedimensionsizecausedbysubtracting\d+from(?P<size>\d+)", r"Computedoutputsizewouldbe(?:zeroor)?negative"
)
def _too_small(found: re.Match[str], case: Case) -> ErrorAdvice:
    listed = re.findall(rf"(?:withinputshapes:|inputs.?shape=|inputs=[<\w.]+Tensor\(?shape=){SHAPE}", case.error.whole)
    # NumPy prints a shape with no commas, which reads as one axis here. No such input has only one.
    given = next((shape for shape in map(shape_of, listed) if len(shape) > 1), [])
    problem = f"The kernel or the pooling window is larger than its input{f', {shown(given)}' if given else ''}."
    if re.search(r"(?i)(conv|pool(ing)?)_?1d", case.error.context):  # Its op sees an added axis of size 1.
        return ErrorAdvice(
            "kernel-longer-than-sequence",
            "The kernel or the pooling window is longer than its input sequence.",
            'Use padding="same", or fewer or smaller convolution and pooling layers. The layer moves along the '
            "steps axis of (batch, steps, features). If the data has one step, give it the shape "
            "(batch, features, 1).",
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
            "If the input is one image without a batch axis, call .batch(32) on the dataset, or write "
            'tf.expand_dims(x, 0). Otherwise, use padding="same", or fewer pooling layers.'
        )
        return ErrorAdvice("kernel-over-unbatched", problem, cure)
    if len(given) == 4 and given[1] in (1, 3) and given[2] == given[3] and (given[3] or 0) > 4:
        return ErrorAdvice(
            "kernel-over-channels",
            problem,
            f"If the {given[1]} after the batch size is your number of channels, move it to the end, in Input's shape "
            "and in the data. Also remove any channels_first or dim_ordering setting. Otherwise, use "
            'padding="same", or fewer pooling layers.',
        )
    has_channels_first = given[1:2] == [1] and len(given) == 4 and (given[2] or 0) > 4
    may_be_the_channels = not given and found.groupdict().get("size") in ("1", "3")
    if has_channels_first or may_be_the_channels:
        cure = (
            'If the data has its channels first, put them last. Otherwise, use padding="same", or fewer pooling layers.'
        )
        return ErrorAdvice("kernel-maybe-over-channels", problem, cure)
    return ErrorAdvice(
        "kernel-too-large",
        problem,
        'If the input is smaller than the model expects, make the input larger. Otherwise, use padding="same", or '
        "fewer or smaller convolution and pooling layers.",
    )
