"""Calls of Keras with a wrong string, or with an argument in the wrong place."""

import re
from difflib import get_close_matches

from tfindex.asking.query.explain.advice.case import Case, ErrorAdvice
from tfindex.asking.query.explain.advice.computed.table import PatternRegistry
from tfindex.asking.query.names.targets import symbols_named
from tfindex.asking.query.porting.strings import valid_strings
from tfindex.common.porting.facts import string_fact

IDENTIFIERS = {"activation": "activations", "loss": "losses", "metric": "metrics", "optimizer": "optimizers"}
IDENTIFIERS |= {"initializer": "initializers"}
IN_PYTORCH_TOO = re.compile(r"Embedding|LSTM|GRU|RNN|Dropout|Flatten|Identity|Softmax|\w*(Re|E)LU")
REASONS = PatternRegistry()


@REASONS.on(
    r"Couldnotinterpret(activation|loss|metric|optimizer|initializer)(?:function)?identifier:'?(\w+)'?$",
    r"Unknown(activation|loss|metric|optimizer|initializer)(?:function)?:'?(\w+)'?(?:\.|$)",
)
def _misspelt(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    kind, text = found.groups()
    if "load_model" in case.error.context or (not case.error.frames and found[0].startswith("Unknown")):
        return None
    fact, known = string_fact(text), valid_strings(case.reader, IDENTIFIERS[kind]) or frozenset()
    lower = sorted(name for name in known if name.islower())
    close = [name for name in lower if sorted(name) == sorted(text.lower())] or get_close_matches(
        text.lower(), lower, n=1
    )
    if text in known or not (fact or close):
        return None
    return ErrorAdvice(
        "string-misspelt",
        f'Keras has no {kind} named "{text}".',
        f"Write {fact.new}." if fact else f'Spell it "{close[0]}".',
        clues=1,  # The list of the names that there are.
    )


@REASONS.on(r"valuesmustbeKerasTensors.{0,300}?invalidvalue<(\w+)name=")
@REASONS.on(r"shouldbepassedasakeywordargument:<(\w+)name=.{0,200}?oftype<class'(keras|__main__)")
def _uncalled_layer(found: re.Match[str], case: Case) -> ErrorAdvice:
    if found[1] in ("Sequential", "Functional"):
        return ErrorAdvice(
            "model-for-tensor",
            "The code passed a whole model, but a tensor is needed.",
            "Pass the model's output: model(x), or model.outputs[0]. To put a layer at the end of a Sequential, "
            "write model.add(layer).",
        )
    return ErrorAdvice(
        "layer-not-called",
        f"The code passed the layer {found[1]} itself instead of the layer's output.",
        f"When you create the layer, call it on its input: {found[1]}(...)(x).",
    )


@REASONS.on(r"'(\w+)'objecthasnoattribute'(?:shape|get_shape|op|ndim)'")
def _layer_for_a_tensor(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    if IN_PYTORCH_TOO.fullmatch(found[1]) and not case.origin.shows_tensorflow:
        return None
    return _uncalled_layer(found, case) if case.reader.has_name(f"tf.keras.layers.{found[1]}") else None


@REASONS.on(
    r"Exceptionencountered:(\w+\.)?__init__\(\)gotanunexpectedkeywordargument'(name|trainable|dtype|reduction)'"
)
@REASONS.on(r"Exceptionencountered:(\w+\.)?__init__\(\)missing\d+requiredpositionalarguments?:'(\w+)'")
def _own_constructor(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    cls = found[1].rstrip(".") if found[1] else "the class"
    if any(case.reader.has_name(f"tf.keras.{module}.{cls}") for module in ("layers", "losses", "metrics")):
        return None  # The user cannot change a class of Keras.
    if "missing" in found[0]:
        cure = (
            "If the class is your own, give it a get_config() method that returns every argument of its constructor, "
            "and save the model again. If the class is from a library, load the file with the version that saved the "
            "file."
        )
        return ErrorAdvice(
            "constructor-argument-not-saved", f"The file has no value for the argument {found[2]} of {cls}.", cure
        )
    return ErrorAdvice(
        "constructor-lacks-kwargs",
        f"Keras passes {found[2]} when it rebuilds {cls}, but the constructor does not accept that argument.",
        "If the class is your own, add **kwargs to its __init__, and pass them to the parent class: "
        "super().__init__(**kwargs). If the class is from a library, load the file with the version that saved the "
        "file.",
        # A loss of Keras is refused so too, if another Keras saved it. This shows that the class is the user's.
        clues=found[2] == "reduction" and f"__main__.{cls}" in case.error.whole,
    )


@REASONS.on(r"\b(\w+\.\w+)\(\)(?:missing\d+requiredpositionalarguments?:'(\w+)'|takes(?:from\d+to)?\d+positionalarg)")
def _wrong_call(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    """Python names the method's class, so its signature is at hand."""
    methods = (
        case.reader.symbol(one.symbol_id)
        for one in sorted(symbols_named(case.reader, found[1], "."))
        if not one.other_case
    )
    method = next(filter(None, methods), None)
    if method is None or not method.signature or not (case.origin.is_tensorflows or case.error.frames):
        return None
    problem = f"The method is {method.signature}."
    if case.origin.is_tensorflows and any(frame.is_tensorflows for frame in case.error.frames[-1:]):
        cure = (
            "If you passed a class instead of an object, add parentheses: EarlyStopping() or Adam(). If the code was "
            "written for another version, it may pass the arguments that this method had in that version."
        )
        return ErrorAdvice("class-for-object", problem, cure) if found[2] else None
    if found[1].endswith(".apply_gradients") and not found[2]:
        return ErrorAdvice(
            "gradients-not-zipped", problem, "Pass one list of pairs: apply_gradients(zip(gradients, variables))."
        )
    return ErrorAdvice(
        "method-arguments", problem, f"Pass {found[2]}." if found[2] else "Pass fewer arguments, or use keywords."
    )


@REASONS.on(r"AKerasTensorissymbolic", r"AsymbolicKerasTensorcannotbeused", r"Received:\w+=<(?i:KerasTensor)")
def _tensor_in_a_constructor(found: re.Match[str], case: Case) -> ErrorAdvice | None:
    if not re.search(r"src[\\/]layers[\\/][\w\\/]+\.py\",line\d+,in__init__", case.error.context):
        return None
    return ErrorAdvice(
        "tensor-in-constructor",
        "The code passed a tensor to a layer's constructor.",
        "Create the layer, then call it: Layer(...)(x).",
        clues=1,
    )


@REASONS.on(
    r"Argument`?name`?mustbeastring(?:andcannotcontaincharacter)?.{0,9}Received:name=.{0,200}?"
    r"\(oftype<class'(?!str')([\w.]+)'>"
)
def _name_is_no_string(found: re.Match[str], case: Case) -> ErrorAdvice:
    cure = "Pass the layers as one list." if "Sequential(" in case.error.context else "Pass the arguments by keyword."
    return ErrorAdvice(
        "name-is-no-string", f'The argument "name" got a {found[1].rpartition(".")[2]} instead of a string.', cure
    )
