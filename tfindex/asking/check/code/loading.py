"""What a script loads other than by a plain import: through `sys.path`, `importlib` or `runpy`."""

import os
import re
from collections.abc import Iterator

from tfindex.asking.check.code.modules import Module, StepRef
from tfindex.making.extract.python import facts as kinds

BY_NAME = ("import_module", "__import__", "run_module")
BY_PATH = ("spec_from_file_location", "SourceFileLoader", "load_source", "run_path")
MAY_LOAD = re.compile("|".join([r"sys\.path", "from sys", "addsitedir", *BY_NAME, *BY_PATH]))  # Else it is not parsed.
FIXED_START = re.compile(r"[\w.]*")
MAX_LEVELS_UP = 3


def _strings_in(module: Module, at: StepRef) -> list[str]:
    parts = (part for part in module.parts_of(at) if module.step(part).kind in (kinds.STRING, kinds.SOME_STRING))
    return [module.string_as_written(part) for part in parts]


def _places(module: Module, expression: StepRef) -> Iterator[str]:
    """The paths that an expression may stand for. Its strings are taken from the script's folder or one above."""
    pieces = [piece for text in _strings_in(module, expression) for piece in re.split(r"[/\\]+|\{.*?\}", text) if piece]
    for up in range(MAX_LEVELS_UP + 1):
        yield os.path.normpath(os.path.join(os.path.dirname(module.path), *[os.pardir] * up, *pieces))


def _is_sys_path(module: Module, at: StepRef) -> bool:
    step = module.step(at := module.origin(at))
    if step.kind == kinds.ATTRIBUTE and step.text == "path":
        return module.step(module.origin(module.operand(at))).text == "sys"
    return step.kind == kinds.IMPORT and (step.text, step.member) == ("sys", "path")


def _added_to_the_path(module: Module) -> Iterator[StepRef]:
    for name in ("insert", "append", "extend"):
        for method in module.attributes_by_name.get(name, ()):
            if method in module.calls and _is_sys_path(module, module.operand(method)):
                yield module.operand(module.calls[method], -1)
    for at in (*module.operators.get("+", ()), *module.operators.get("[]=", ())):
        if any(_is_sys_path(module, operand) for operand in module.operands(at)):
            yield at
    yield from (module.operand(call, -1) for call in module.calls_by_name.get("addsitedir", ()))


def added_folders(module: Module) -> list[str] | None:
    """Those that it may put on `sys.path`. None if it leaves that alone."""
    added = list(_added_to_the_path(module))
    lists = [part for at in added for part in module.parts_of(at) if module.step(part).kind == kinds.ITEMS]
    expressions = added + [item for items in lists for item in module.operands(items)]
    folders = (place for at in expressions for place in _places(module, at) if os.path.isdir(place))
    return list(dict.fromkeys(folders)) if added else None


def loaded_names(module: Module) -> Iterator[str]:
    """One that ends in `*` stands for all that start so."""
    for call in (call for name in BY_NAME for call in module.calls_by_name.get(name, ())):
        for argument in module.operands(call)[1:2]:
            if (step := module.step(module.origin(argument))).kind == kinds.STRING:
                yield step.text
                continue
            first = next(iter(_strings_in(module, argument)), "")
            start = found[0] if (found := FIXED_START.match(first)) else ""
            yield start + "*" if start != first or start.endswith((".", "_")) else "*"


def loaded_files(module: Module) -> Iterator[str]:
    for call in (call for name in BY_PATH for call in module.calls_by_name.get(name, ())):
        places = (place for argument in module.operands(call)[1:] for place in _places(module, argument))
        yield from [place for place in places if place.endswith(".py") and os.path.isfile(place)][:1]
