"""Strings that Keras looks up, such as those of losses and optimizers, and the keys of what `fit` logs."""

from collections.abc import Iterator
from typing import NamedTuple

from tfindex.asking.check.code.modules import StepRef
from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.uses import ApiUse
from tfindex.asking.check.code.values import Logs, Object, TensorFlowName, UserDefinition
from tfindex.making.extract.python import facts as kinds

# For each keyword of Keras's: the module that looks its string up, and where else it may stand.
LOOKED_UP = {"loss": "losses", "metrics": "metrics", "optimizer": "optimizers", "activation": "activations"}
LOOKED_UP |= {"recurrent_activation": "activations", "identifier": ""}
LOOKED_UP |= {f"{what}_initializer": "initializers" for what in ("kernel", "bias", "embeddings", "recurrent")}
BY_POSITION = {("compile", "optimizer"): 0, ("compile", "loss"): 1, ("compile", "metrics"): 2}
BY_POSITION |= {("Activation", "activation"): 0, ("Dense", "activation"): 1, ("get", "identifier"): 0}
# Keras 2.3 and TensorFlow 2 began to log a metric under the very name that compile was given. Before, it was this.
OLD_KEYS = {"accuracy": "acc", "mse": "mean_squared_error", "mae": "mean_absolute_error"}
OLD_KEYS |= {"mape": "mean_absolute_percentage_error", "msle": "mean_squared_logarithmic_error"}


class KerasStringLookup(NamedTuple):
    use: ApiUse
    keyword: str
    kind: str  # The module of Keras.
    at: StepRef  # Of the string.
    text: str | None  # None if it is computed.
    is_in_place: bool  # It is written in the call, and so serves nothing else.


def lookups_in(program: UserProgram, uses: list[ApiUse]) -> Iterator[KerasStringLookup]:
    for use in (use for use in uses if use.arguments and "keras." in use.name):
        module = use.module
        for keyword, kind in LOOKED_UP.items():
            given = use.argument(keyword, BY_POSITION.get((use.last_name, keyword)))
            if given is None:
                continue
            origin = module.origin(given)
            for item in module.operands(origin) if module.step(origin).kind == kinds.ITEMS else [given]:
                step = module.step(at := module.origin(item))
                is_no_string = step.kind in (kinds.LITERAL, kinds.ITEMS)
                if not (is_no_string or isinstance(program.value(use, item), TensorFlowName | Object | UserDefinition)):
                    text = step.text if step.kind == kinds.STRING else None
                    own_kind = kind or use.name.split(".")[-2]
                    yield KerasStringLookup(
                        use, keyword, own_kind, at, text, is_in_place=at == item and origin == given
                    )


def metrics_given(program: UserProgram) -> set[str | None]:
    return {one.text for one in lookups_in(program, program.uses_named("compile")) if one.kind == "metrics"}


def log_keys_read(program: UserProgram, if_no_default: bool = False) -> Iterator[StepSite]:
    """The strings by which the code asks for something that was logged."""
    value = program.evaluation.value
    for module, at in program.operators("[]"):
        if isinstance(value(module, module.operand(at)), Logs):
            yield StepSite(module, module.operand(at, -1))
    for module, at in program.attributes_named("get"):
        if at in module.calls and isinstance(value(module, module.operand(at)), Logs):
            _, *arguments = module.operands(module.calls[at])
            if len(arguments) == 1 or (arguments and not if_no_default):
                yield StepSite(module, arguments[0])
    for use in (use for use in program.uses if use.arguments and ".callbacks." in use.name):
        if monitor := use.argument("monitor"):
            yield StepSite(use.module, monitor)


def shows_log_keys(program: UserProgram) -> bool:
    """Whether the names under which metrics are logged can get into its results."""
    given = metrics_given(program)
    if given.isdisjoint((None, *OLD_KEYS)):
        return False
    if program.attributes_named("metrics_names") or program.uses_named("CSVLogger"):
        return True
    logs = [site for site in program.attributes_named("history") if isinstance(program.evaluation.value(*site), Logs)]
    keys = [site.step.text.removeprefix("val_") for site in log_keys_read(program)]
    return len(logs) > len(keys) or any(key not in ("loss", "lr", "size", "batch") for key in keys)
