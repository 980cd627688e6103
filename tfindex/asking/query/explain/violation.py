"""Says a violated check in the terms of the user's call: which argument of which function, and what it must be."""

import re

from tfindex.asking.query.explain.answers import Cause, NamedOp, Site
from tfindex.asking.query.porting.arguments import parameters_in
from tfindex.asking.query.reader import Reader

INTERNALS = re.compile(r"->|::|\.ok\(\)|\b_\w|\w_\b|^false$|DebugString|\b[ijk]\b")  # These say nothing to a caller.
MAX_CONDITION, MAX_VALUE = 120, 60


def violation_of(reader: Reader, site: Site, ops: list[NamedOp]) -> Cause | None:
    if site.match != "exact" or site.is_log_line:
        return None
    function, arguments = _of_python(reader, site) if site.path.endswith(".py") else _of_an_op(reader, site, ops)
    if not arguments:
        return None
    is_plain = site.condition and len(site.condition) <= MAX_CONDITION and not INTERNALS.search(site.condition)
    which = f"the argument{'s' * (len(arguments) > 1)} {' and '.join(arguments)}"
    problem = f"{function} checks {which}" + (f": it requires {site.condition}." if is_plain else ".")
    values = {
        v.expression: v.value for v in site.values if len(v.value) <= MAX_VALUE and not INTERNALS.search(v.expression)
    }
    cure = f"Pass what the message asks for. `tfindex doc {function}` describes each argument."
    return Cause(problem, cure, "known" if site.certain else "likely", details=values if is_plain else {})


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
    if not ops or "op_check_args" in reader.lacks:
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
