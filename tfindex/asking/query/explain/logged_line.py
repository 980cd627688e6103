"""What `OP_REQUIRES failed at file:line` tells about a check."""

import json
import re

from tfindex.asking.query.explain.checks import StoredCheck, checks_where
from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.reader import Reader

CALLS_FROM_A_LOGGED_LINE = 3
EARLIER_STATUS = re.compile(r"^\w*$|status\(\)$")  # As the argument of an `OP_REQUIRES_OK`.


class LoggedLine:
    def __init__(self, reader: Reader, error: Error) -> None:
        self._reader = reader
        self._file, line = error.logged or ("", 0)
        spans_it = "checks.path GLOB '*/' || ? AND ? BETWEEN checks.line AND checks.end_line"
        self.checks = checks_where(reader, spans_it, self._file, line) if self._file else []
        self._functions = {function for check in self.checks for function in self._passed_on_by(check)}
        for _ in range(CALLS_FROM_A_LOGGED_LINE):
            query = "SELECT callee_id FROM calls WHERE caller_id IN (SELECT value FROM json_each(?))"
            self._functions.update(reader.column(query, json.dumps(sorted(self._functions))))

    def _passed_on_by(self, logged: StoredCheck) -> list[int]:
        """The functions whose error that check can have logged."""
        if logged.template or EARLIER_STATUS.search(logged.condition or ""):
            return [logged.symbol_id]
        query = "SELECT callee_id FROM calls WHERE caller_id = ? AND line BETWEEN ? AND ?"
        return self._reader.column(query, logged.symbol_id, logged.line, logged.end_line)

    def names(self, check: StoredCheck) -> bool:
        """By its line. Where that is no indexed check, by its file."""
        return check in self.checks if self.checks else self._has_its_file(check)

    def calls(self, check: StoredCheck) -> bool:
        """Whether the logged check can have passed on this check's error.

        For a check in an absent file, True if no logged check has a message of its own.
        """
        if check.is_absent:
            return bool(self.checks) and not any(logged.template for logged in self.checks)
        return check.symbol_id in self._functions

    def allows(self, check: StoredCheck) -> bool:
        """Sources may be of another revision than the wheel, and then the line is only near the right one."""
        is_near = bool(self._reader.meta["source"]) and any(check.symbol_id == one.symbol_id for one in self.checks)
        return not self.checks or check in self.checks or is_near or self.calls(check)

    def leads_to_its_file(self, check: StoredCheck) -> bool:
        return self._has_its_file(check) and self.allows(check)

    def _has_its_file(self, check: StoredCheck) -> bool:
        return bool(self._file) and check.path.endswith(f"/{self._file}")
