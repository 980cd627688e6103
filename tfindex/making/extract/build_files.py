"""Reads which C++ files each rule of a BUILD file compiles. Bazel's language is near enough to Python's for `ast`."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

SOURCE_ARGUMENTS = ("srcs", "gpu_srcs", "cuda_srcs")
COMPILES_NO_LIBRARY = re.compile(r"filegroup|exports_files|genrule|\w*_(tests?|binary)(_\w+)?")
# A rule for a platform gathers the kernels of many targets, and is nobody's own.
FOR_A_PLATFORM = re.compile(r"(?:^|_)(?:android|portable|mobile|ios)(?:_|$)")


class Compiled(NamedTuple):
    rule: str
    line: int
    pattern: str  # Relative to the BUILD file, with `*` as in `glob`.


def compiled_files(data: bytes) -> Iterator[Compiled]:
    """Nothing, of a file that Bazel could not read either."""
    try:
        statements = ast.parse(data).body
    except (SyntaxError, ValueError):
        return
    calls = (statement.value for statement in statements if isinstance(statement, ast.Expr))
    for call in calls:
        if not isinstance(call, ast.Call) or COMPILES_NO_LIBRARY.fullmatch(ast.unparse(call.func)):
            continue
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        name = "".join(_strings(given.get("name")))
        if not name or FOR_A_PLATFORM.search(name):
            continue
        patterns = [f"{prefix}*.cc" for prefix in _strings(given.get("prefix"))]
        patterns += [one for argument in SOURCE_ARGUMENTS for one in _strings(given.get(argument))]
        yield from (Compiled(name, call.lineno, one.removeprefix(":")) for one in patterns if one.endswith(".cc"))


def _strings(node: ast.AST | None) -> Iterator[str]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif node is not None and not (isinstance(node, ast.keyword) and node.arg == "exclude"):
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)
