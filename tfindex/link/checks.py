"""Makes the rows of `checks`, for both languages."""

import json

from tfindex.extract.facts import Check
from tfindex.store.rows import CheckRow


def check_row(check_id: int, check: Check, symbol_id: int, path: str) -> CheckRow:
    parts = check.template
    message = "".join(f"{{{part}}}" if position % 2 else part for position, part in enumerate(parts))
    template = json.dumps(parts) if any(text.strip() for text in parts[::2]) else None
    lines = check.line, check.end_line
    return CheckRow(check_id, symbol_id, check.condition, message or None, path, *lines, check.error, template)
