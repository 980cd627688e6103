"""Shapes as messages write them, and what the difference between two of them means."""

import math
import re
from typing import NamedTuple

from tfindex.asking.query.explain.advice.case import ErrorAdvice

Shape = list[int | None]
SHAPE = r"[(\[]((?:None|[-\d?,]|L(?=[,)]))*+)[)\]]"  # For text with its white space taken out.
USUAL_BATCH = 32
COLOURS = {1: "grey", 3: "RGB", 4: "RGBA"}
LOAD_SOME_SAMPLES = "No sample was loaded. Check the paths and the filters."
DROP_AN_AXIS = (
    "If there is one label for each sample, add Flatten or pooling before the last layer, or set "
    "return_sequences=False in the last recurrent layer."
)


def shape_of(text: str) -> Shape:
    sizes = (size.removesuffix("L") for size in text.split(",") if size)
    return [int(size) if size.isdecimal() and len(size) < 19 else None for size in sizes]


def shapes_in(text: str) -> list[Shape]:
    return list(map(shape_of, re.findall(SHAPE, text)))


def operands_in(error: str) -> list[Shape]:
    """Those that an error lists when it arises while a graph is built."""
    listed = re.search(r"withinputshapes:((?:\[[^\]]*\],?)+)", error)
    return shapes_in(listed[1]) if listed else []


def two_shapes(found: re.Match[str]) -> tuple[Shape, Shape]:
    return shape_of(found[1]), shape_of(found[2])


def shown(shape: Shape) -> str:
    return str(tuple(shape))


def labels_and_output(labels: Shape, output: Shape) -> str:
    return f"The labels have the shape {shown(labels)}, and the model's output has {shown(output)}"


def fits(one: Shape, other: Shape) -> bool:
    return len(one) == len(other) and all(None in (a, b) or a == b for a, b in zip(one, other, strict=True))


def size_of(shape: Shape) -> int | None:
    return None if None in shape else math.prod(size or 0 for size in shape)


def differing_axes(one: Shape, other: Shape) -> list[int]:
    return [axis for axis, (a, b) in enumerate(zip(one, other, strict=False)) if None not in (a, b) and a != b]


class InputConsumer(NamedTuple):
    """What takes data whose first axis is the batch, and how to speak of it."""

    name: str
    declaration: str  # What states its shape.
    functions: str  # The module with which to change its data.
    states_the_batch: bool

    def shape_for(self, given: Shape) -> str:
        return shown([None, *given[1:]] if self.states_the_batch else given[1:])


MODEL = InputConsumer("The model", "Input", "tf", states_the_batch=False)
PLACEHOLDER = InputConsumer("The placeholder", "the placeholder", "np", states_the_batch=True)


def input_cause(taker: InputConsumer, wanted: Shape, given: Shape, is_from_a_dataset: bool = False) -> ErrorAdvice:
    problem = f"{taker.name} expects {shown(wanted)}, but got {shown(given)}"
    sample = wanted[1:]
    if given[:1] == [0]:
        return ErrorAdvice("input-empty", f"{problem}: that array is empty.", LOAD_SOME_SAMPLES)
    add_batch = f"Add it: {taker.functions}.expand_dims(x, 0), or x[None]."
    if is_from_a_dataset:
        add_batch = (
            "If the data is a tf.data dataset, call .batch(32) on it. For one sample, write tf.expand_dims(x, 0)."
        )
    is_a_batch = given[:1] == [None] and None not in (*given[1:], *sample[:1])  # Only its first size varies.
    lacks_channel = sample[-1:] == [1] and fits(given[1:], sample[:-1])
    if fits(given, sample) and not is_a_batch and not (lacks_channel and None in given):
        return ErrorAdvice(
            "input-lacks-batch", f"{problem}: that is the shape of one sample, with no batch axis.", add_batch
        )
    if lacks_channel:
        cure = f"Add it: {taker.functions}.expand_dims(x, -1)."
        return ErrorAdvice("input-lacks-channel", f"{problem}: the channel axis (the last axis) is missing.", cure)
    if len(sample) == 3 and sample[-1] == 3 and fits(given[1:], sample[:-1]):
        cure = 'Load them as RGB, for example with image.convert("RGB"). Or write np.repeat(x[..., None], 3, axis=-1).'
        return ErrorAdvice("input-grey", f"{problem}: the images are grey.", cure)
    if sample[-1:] == [1] and fits(given, sample[:-1]):
        return ErrorAdvice(
            "input-lacks-batch-and-channel",
            f"{problem}: the batch axis and the channel axis are missing.",
            "Add both: x[None, ..., None].",
        )
    if len(given) == len(sample) == 1:
        cure = (
            f"Each sample needs {sample[0]} numbers. Print the data that you pass, and fix the code that creates it. "
            f"If each sample really is one number, give {taker.declaration} the shape {taker.shape_for([None, 1])}, "
            "and pass x[:, None]."
        )
        return ErrorAdvice("input-rank", f"{problem}.", cure)
    if len(given) == len(sample) > 1 and sample[0] != 1 and fits(given[1:], sample[1:]):
        cure = (
            f"If {taker.declaration}'s shape includes the number of samples, remove that number: "
            f"{taker.shape_for(sample)}. If that shape is right, make each sample {shown(sample)} (for example, cut a "
            "series into windows), and pass a batch of samples."
        )
        return ErrorAdvice("input-shape-counts-samples", f"{problem}: one axis is missing.", cure)
    if (
        len(given) == len(wanted) + 1
        and (fits(given[1:], wanted) or fits(given[:-1], wanted))
        and 1 in (given[0], given[1], given[-1])
    ):
        return ErrorAdvice(
            "input-extra-axis",
            f"{problem}: the data has one extra axis.",
            f"Remove the axis of size 1 with {taker.functions}.squeeze. If the data is batched twice, batch it only "
            "once.",
        )
    if len(given) == len(wanted) + 1 and fits(given[2:], sample):
        cure = "For a dataset, batch only once: the Keras loaders already return batches. Otherwise, join the first "
        cure += f"two axes: {taker.functions}.reshape(x, {shown([-1, *given[2:]])})."
        return ErrorAdvice("input-batched-twice", f"{problem}: the data is a batch of batches.", cure)
    if len(given) != len(wanted) and size_of(sample) and size_of(sample) == size_of(given[1:]):
        way = ", or begin the model with a Flatten layer" if len(sample) == 1 else ""
        return ErrorAdvice(
            "input-other-layout",
            f"{problem}: each sample has the right number of values, but the wrong shape.",
            f"Reshape the data to {shown([-1, *sample])}{way}.",
        )
    if len(given) != len(wanted):
        cure = (
            f"If the declared shape is right, make each sample {shown(sample)}, and pass a batch of samples. If the "
            f"data is already a correct batch, give {taker.declaration} the shape {taker.shape_for(given)}."
        )
        return ErrorAdvice("input-rank", f"{problem}.", cure)
    return _same_rank(taker, problem, wanted, given)


def _same_rank(taker: InputConsumer, problem: str, wanted: Shape, given: Shape) -> ErrorAdvice:
    axes = differing_axes(wanted, given)
    if axes == [0]:
        cure = (
            f"Give {taker.declaration} the shape {taker.shape_for(given)}, with no fixed batch size. Or pass batches "
            f"of {wanted[0]}, and drop the last, smaller batch."
        )
        return ErrorAdvice("input-fixed-batch", f"{problem}: the batch size is fixed.", cure)
    if len(given) == 2 and axes and given[0] == wanted[1] != USUAL_BATCH and wanted[0] is None:
        return ErrorAdvice(
            "input-in-columns",
            f"{problem}: the size {wanted[1]} is on the first axis.",
            f"If each row of the data is a feature, transpose it: x.T. Otherwise, give {taker.declaration} the shape "
            f"{taker.shape_for(given)}.",
        )
    if len(given) == 4 and axes and fits([given[0], *given[2:], given[1]], wanted):
        cure = f"Put them last: {taker.functions}.transpose(x, [0, 2, 3, 1])."
        return ErrorAdvice("input-channels-first", f"{problem}: the channels come first.", cure)
    if len(axes) == 2 and wanted[axes[0]] == given[axes[1]] and wanted[axes[1]] == given[axes[0]]:
        return ErrorAdvice(
            "input-axes-swapped",
            f"{problem}: axes {axes[0]} and {axes[1]} are swapped.",
            f"Transpose the data, or swap these axes in {taker.declaration}'s shape.",
        )
    if len(given) == 4 and axes == [3] and wanted[3] in COLOURS and given[3] in COLOURS:
        return channels_cause(wanted[3] or 0, given[3] or 0)
    if len(given) == 4 and axes and set(axes) <= {1, 2} and wanted[3] in COLOURS and None not in wanted[1:3]:
        return ErrorAdvice(
            "input-image-size",
            f"{problem}: the images have a different size.",
            f"Resize them: tf.image.resize(x, {shown(wanted[1:3])}).",
        )
    said = " and ".join(f"axis {axis} is {given[axis]} but must be {wanted[axis]}" for axis in axes)
    cure = (
        f"If you build the model for this data, give {taker.declaration} the shape {taker.shape_for(given)}. If the "
        "model is already trained, prepare the data in the same way as for training."
    )
    if len(given) == 3 and axes == [1]:
        cure += f" For sequences of any length, use the shape {taker.shape_for([None, None, given[2]])}."
    return ErrorAdvice("input-sizes", f"{problem}: {said}." if said else problem + ".", cure)


def channels_cause(wanted: int, given: int) -> ErrorAdvice:
    ways = {
        (3, 1): "tf.image.grayscale_to_rgb(tf.convert_to_tensor(x))",
        (1, 3): "tf.image.rgb_to_grayscale(x)",
        (3, 4): "x[..., :3]",
    }
    cure = f"Convert the images with {ways[wanted, given]}, or" if (wanted, given) in ways else "Convert the images, or"
    return ErrorAdvice(
        "image-channels",
        f"The images have {given} channels ({COLOURS[given]}), but {wanted} are needed ({COLOURS[wanted]}).",
        f"{cure} build the model for {given} channels.",
    )
