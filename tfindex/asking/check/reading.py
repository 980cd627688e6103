"""What the name under an editor's cursor means."""

from functools import lru_cache

from tfindex.asking.check.code.program import UserProgram
from tfindex.asking.check.code.project import Project
from tfindex.asking.check.code.scripts import MAX_SCRIPT_BYTES, TEXT_NAME, script_of
from tfindex.asking.check.code.setups import Runtime
from tfindex.asking.check.code.uses import use_at
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.rules.judge import Judge
from tfindex.asking.query.reader import Reader
from tfindex.making.extract.facts import line_and_column


@lru_cache(8)
def _program(text: str, installed: Runtime) -> UserProgram:
    """An editor asks about one text many times."""
    project = Project([script_of(TEXT_NAME, text)], {})
    return UserProgram(project, list(project.modules.values()), installed)


class CursorLookup:
    def __init__(self, reader: Reader, text: str) -> None:
        reader.require("_other_names", "Reading your code")
        self.reader, self.installed = reader, Installed(reader)
        is_readable = len(text) <= MAX_SCRIPT_BYTES
        self.program = _program(text if is_readable else "", self.installed.runtime)

    def name_at(self, line: int, column: int) -> tuple[str | None, str | None]:
        """A name that `query` takes, and what is wrong with the one that is written."""
        for module in self.program.modules:
            for use in filter(None, (use_at(self.program.evaluation, module, at) for at in module.names.get(line, ()))):
                start = line_and_column(use.place)[1]
                if start <= column < start + len(use.written.rpartition(".")[2]):
                    status = Judge(self.reader, self.installed).name_status(use, self.program.is_legacy_keras)
                    is_inner = status.kind == "unknown" and (".python." in status.name or ".src." in status.name)
                    return status.name if is_inner else status.public, status.message or None
        return None, None
