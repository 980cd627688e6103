"""The Keras models and weights that a program saves and loads. Only the Keras that wrote one is sure to read it."""

import os
import re
from typing import NamedTuple

from tfindex.asking.check.code.program import StepSite, UserProgram
from tfindex.asking.check.code.values import StringValue

SAVING = ("save", "save_model", "save_weights", "ModelCheckpoint", "to_json")
LOADING = ("load_model", "load_weights", "model_from_json")
ONLY_OF_KERAS = ("save_weights", "load_weights")
ENDINGS = (".h5", ".hdf5", ".keras")


class ModelFile(NamedTuple):
    site: StepSite
    name: str  # Without its folder. Empty if it is computed.


def _files(program: UserProgram, functions: tuple[str, ...]) -> list[ModelFile]:
    sure = {StepSite(use.module, use.at) for use in program.uses_named(*functions) if "keras" in use.name}
    sure.update(program.attributes_named(*(name for name in functions if name in ONLY_OF_KERAS)))
    found = []
    for site in sure.union(program.attributes_named(*functions)) if program.evaluation.keras else ():
        module, call = site.module, site.module.calls.get(site.at)
        values = (program.evaluation.value(module, at) for at in (module.operands(call) if call else ()))
        text = next((value for value in values if isinstance(value, StringValue)), StringValue("", is_whole=False))
        name = re.split(r"[/\\]", text.ending)[-1]
        if site in sure or name.endswith(ENDINGS):
            found.append(ModelFile(site, name if name.partition(".")[0] else ""))
    return sorted(found, key=lambda file: (file.site.module.path, file.site.at))


def may_be_one_file(saved: ModelFile, loaded: ModelFile) -> bool:
    """A name that is computed may be any that a script of the same folder uses."""
    if saved.name and loaded.name:
        return saved.name == loaded.name
    return os.path.dirname(saved.site.module.path) == os.path.dirname(loaded.site.module.path)


def saved_by(program: UserProgram) -> list[ModelFile]:
    return _files(program, SAVING)


def loaded_by(program: UserProgram) -> list[ModelFile]:
    """Not those that the same module saves."""
    saved = {(file.site.module, file.name) for file in saved_by(program)}
    return [file for file in _files(program, LOADING) if (file.site.module, file.name) not in saved]
