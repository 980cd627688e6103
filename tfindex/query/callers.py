"""`callers`: who calls a function, or runs an op."""

import json
from dataclasses import dataclass, field

from tfindex.query.answers import Location
from tfindex.query.lookup import Lookup, look_up
from tfindex.query.reader import Reader


@dataclass
class Caller:
    name: str
    location: Location | None  # Of the call.


@dataclass
class Runner:
    name: str
    rank: int  # Of the op among those that this name may run.
    inferred: bool
    location: Location | None


@dataclass
class Callers(Lookup):
    callers: list[Caller] = field(default_factory=list)
    runners: list[Runner] = field(default_factory=list)  # For an op: public names that may run it.


def callers(reader: Reader, name: str) -> Callers:
    answer = Callers(name)
    if (target := look_up(reader, answer)) is None:
        return answer
    if target.kind == "op":
        callees = reader.column("SELECT symbol_id FROM wrappers WHERE op = ?", target.name)
        runners = reader.rows(
            """
            SELECT name, rank, inferred, path, line FROM _entry_ops JOIN api_names ON _entry = entry AND canonical
            WHERE op = ? ORDER BY rank > 1, fit, name
            """,
            target.name,
        )
        answer.runners = [Runner(n, rank, bool(guess), reader.location(*place)) for n, rank, guess, *place in runners]
    else:  # With its overloads and declarations.
        callees = reader.column(
            """
            SELECT other.id FROM symbols AS own JOIN symbols AS other USING (name, qualified_name) WHERE own.id = ?
            """,
            target.symbol_id,
        )
    rows = reader.rows(
        """
        SELECT DISTINCT coalesce((SELECT name FROM api_names WHERE _entry = caller_id AND canonical), qualified_name),
               path, calls.line
        FROM calls JOIN symbols ON id = caller_id WHERE callee_id IN (SELECT value FROM json_each(?))
        ORDER BY path, calls.line
        """,
        json.dumps(callees),
    )
    answer.callers = [Caller(caller, reader.location(path, line)) for caller, path, line in rows]
    answer.found = bool(answer.callers or answer.runners)
    if not answer.found:
        answer.notes.append(f"No call of {target.name} is known. Calls made through a variable are not followed.")
    answer.warnings = reader.warnings()
    return answer
