"""Makes the rows of `checks`, `log_lines` and `settings`, for both languages."""

import json
from collections.abc import Iterable, Iterator
from typing import Protocol

from tfindex.common.rows import CheckRow, LogLineRow, SettingRow
from tfindex.making.extract.facts import ErrorSite, Setting
from tfindex.making.store.batches import Rows


class MessageTables(Protocol):
    checks: list[ErrorSite]
    log_lines: list[ErrorSite]
    settings: list[Setting]


class MessageRows:
    """Checks and log lines are numbered together, so that one full-text index serves both."""

    def __init__(self, first_id: int, files: Iterable[tuple[str, int, MessageTables]]) -> None:
        """Each file comes with its path and the id of its first symbol."""
        self.files = list(files)
        each = [(path, first, check) for path, first, facts in self.files for check in facts.checks]
        self.about = {i: check.about for i, (_, _, check) in enumerate(each, first_id) if check.about}
        self.checks = [
            check_row(i, check, first + check.owner, path) for i, (path, first, check) in enumerate(each, first_id)
        ]
        self.first_log_id = first_id + len(self.checks)
        self.next_id = self.first_log_id + sum(len(facts.log_lines) for _, _, facts in self.files)

    def rows(self) -> Iterator[Rows]:
        yield self.checks
        each = ((path, first, line) for path, first, facts in self.files for line in facts.log_lines)
        yield (
            LogLineRow(*check_row(i, line, first + line.owner, path))
            for i, (path, first, line) in enumerate(each, self.first_log_id)
        )
        yield (
            SettingRow(name=setting.name, symbol_id=first + setting.owner, path=path, line=setting.line)
            for path, first, facts in self.files
            for setting in facts.settings
        )


def check_row(check_id: int, check: ErrorSite, symbol_id: int, path: str) -> CheckRow:
    parts = check.template
    message = "".join(f"{{{part}}}" if position % 2 else part for position, part in enumerate(parts))
    return CheckRow(
        id=check_id,
        symbol_id=symbol_id,
        condition=check.condition,
        message=message or None,
        path=path,
        line=check.line,
        end_line=check.end_line,
        error=check.error,
        template=json.dumps(parts) if any(text.strip() for text in parts[::2]) else None,
        only_when=check.when,
    )
