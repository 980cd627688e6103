"""Where no rule knows the cause: the one thing to print or paste that would settle it."""

import re

from tfindex.asking.query.explain.advice.case import Case
from tfindex.asking.query.explain.answers import Explanation, NamedOp, Site
from tfindex.asking.query.porting.arguments import parameters_in
from tfindex.asking.query.reader import Reader

ABOUT_SHAPES = re.compile(r"(?i)shape|rank|dimension|ndim|\bsize|axis")
ABOUT_THE_SETUP = re.compile(r"Import|ModuleNotFound")
ABOUT_FILES = re.compile(r"NotFound|Permission|^OSError|^IOError")
ENDED_BY_THE_SYSTEM = re.compile(r"\bKilled\b|exit code 137")


def next_diagnostic_step(case: Case, answer: Explanation) -> str | None:
    error, yours = case.error, case.yours
    if error.level in ("W", "I") and not error.logged:
        return "It is only a line of the log, and the program went on. If that failed, paste its end too."
    if error.level == "F" and ENDED_BY_THE_SYSTEM.search(answer.message):
        return "The system ended the process, as it does when memory runs out. Watch the memory while it runs."
    if error.is_the_compilers:
        return None
    if error.level == "F" and not yours:
        return "The process ended with no traceback. To see your line, run it again as: python -X faulthandler SCRIPT"
    if not (answer.found or case.origin.shows_tensorflow):
        return None
    if not (error.frames or yours):
        return "Paste the whole traceback: its frames show your line, and which TensorFlow and Keras ran."
    if ABOUT_THE_SETUP.match(error.exception or "") or not yours or case.code.startswith(("import ", "from ")):
        return "Run python -m pip check, which names the packages that do not fit each other."
    where = f"Just before line {yours.line}"
    function, arguments = _checked_arguments(case.reader, answer)
    if arguments:
        return f"{where}, print what {function} gets as {' and '.join(arguments)}: that is what it checks."
    if ABOUT_SHAPES.search(answer.message):
        return f"{where}, print the shape of each tensor or array that the line uses."
    if ABOUT_FILES.search(error.exception or ""):
        return f"{where}, print os.path.abspath of the path, and see whether it and its folder exist."
    return f"{where}, print the type and the value of each argument." if case.origin.is_tensorflows else None


def _checked_arguments(reader: Reader, answer: Explanation) -> tuple[str, list[str]]:
    """The public function whose check failed, and the arguments that the check is about."""
    site = next(iter(answer.sites), None)
    if site is None or site.match != "exact" or site.is_log_line:
        return "", []
    return _of_python(reader, site) if site.path.endswith(".py") else _of_an_op(reader, site, answer.ops)


def _of_python(reader: Reader, site: Site) -> tuple[str, list[str]]:
    for (symbol_id,) in reader.rows("SELECT symbol_id FROM checks WHERE path = ? AND line = ?", site.path, site.line):
        symbol = reader.symbols([symbol_id])[0]
        parameters = parameters_in(symbol.signature)
        words = re.findall(r"(?<![\w.])\w+", site.condition or "")
        named = [word for word in dict.fromkeys(words) if parameters and word in parameters.names - {"self", "cls"}]
        if symbol.name.startswith("tf.") and ".compat." not in symbol.name:
            return symbol.name.removesuffix(".__init__"), named
    return site.function, []


def _of_an_op(reader: Reader, site: Site, ops: list[NamedOp]) -> tuple[str, list[str]]:
    if not ops:
        return site.function, []
    named = reader.column(
        """
        SELECT DISTINCT name FROM op_check_args
        WHERE op = ?1 AND check_id IN (SELECT check_id FROM op_checks JOIN checks ON id = check_id
                                       WHERE op_checks.op = ?1 AND path = ?2 AND line = ?3)
        """,
        ops[0].name,
        site.path,
        site.line,
    )
    if not ops[0].python or ".raw_ops." in ops[0].python[0] or not reader.has_name(ops[0].python[0]):
        return ops[0].name, named
    parameters = parameters_in(reader.public_symbol(ops[0].python[0]).signature)
    return ops[0].python[0], [name for name in named if parameters and name in parameters.names]
