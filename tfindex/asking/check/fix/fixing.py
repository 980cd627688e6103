"""`--diff` and `--fix`: the edits of each program are made whole or not at all."""

import os
from pathlib import Path
from typing import NamedTuple

from tfindex.asking.check.answers import Edited, Fixed
from tfindex.asking.check.code.modules import Module
from tfindex.asking.check.code.saving import loaded_by, may_be_one_file, saved_by
from tfindex.asking.check.code.scripts import TEXT_NAME, Script, digest_of, script_from, script_of, writes_a_script
from tfindex.asking.check.edits.applying import edited, edited_file, placed
from tfindex.asking.check.edits.editing import Edit, UneditableError
from tfindex.asking.check.edits.patches import diff_of
from tfindex.asking.check.edits.writing import FileChange, NotWrittenError, write_all
from tfindex.asking.check.faults import Fault, findings_of
from tfindex.asking.check.fix.compat import Compat
from tfindex.asking.check.fix.planning import EditPlan, plan_of
from tfindex.asking.check.fix.rechecking import reason_to_reject_edits
from tfindex.asking.check.fix.translating import FixRefusal, Translation, Translator

MAX_PATHS = 5  # That a sentence lists.


class RefusedError(Exception):
    def __init__(self, refusal: FixRefusal) -> None:
        super().__init__(refusal.reason)
        self.refusal = refusal


class NewFile(NamedTuple):
    script: Script  # As it is after the edits.
    before: str | None  # Its code. None if it is added.
    change: FileChange | None  # None for a text that is no file.


class Fixing:
    """`named` are the modules under the paths that the user gave. Only those are edited."""

    def __init__(self, translators: list[Translator], named: set[Module], base: str) -> None:
        self.translators, self.named, self.base = translators, named, base
        self.files: dict[str, NewFile] = {}
        self.fixed = Fixed(route=None, written=False)
        self._left: list[Fault] = []
        self._routes: list[str] = []  # Of the programs that get edits, and then of those that get none.
        for translator in translators:
            self._add(translator)
        self.fixed.route = next(iter(self._routes), None)
        self.fixed.remaining = findings_of(self._left)
        self.fixed.files = [self._edited(file) for file in self.files.values()]

    def _add(self, translator: Translator) -> None:
        translation = translator.translation
        requirements = list(translator.review.requirements)
        if translation is None:
            self._require(requirements)
            return
        try:
            files = self._files_of(translator, translation)
        except RefusedError as error:
            self._leave_alone(translator, error.refusal)
            self._routes.append(translation.route)
            return
        if files and (translation.route == "compat" or not self.files):
            self._routes.insert(0, translation.route)
        elif translation.left:
            self._routes.append(translation.route)
        self.files |= {file.script.path: file for file in files}
        self._left += translation.left
        self._require(translation.compat.requirements() if translation.compat else requirements)
        self.fixed.environment |= translation.compat.environment() if translation.compat else {}

    def _leave_alone(self, translator: Translator, refusal: FixRefusal) -> None:
        faulty = {fault.module for fault in translator.review.faults_to_fix}
        named = self.named.intersection(translator.modules)
        shown = faulty & named or named or faulty
        self.fixed.left_alone |= {module.path: refusal.reason for module in translator.modules if module in shown}
        self.fixed.asks_for_a_release |= refusal.asks_for_a_release
        self._left += refusal.faults

    def _require(self, requirements: list[str]) -> None:
        self.fixed.requirements = list(dict.fromkeys(self.fixed.requirements + requirements))

    def _files_of(self, translator: Translator, translation: Translation) -> list[NewFile]:
        if translation.refusal:
            raise RefusedError(translation.refusal)
        self._refuse_to_reach_further(translator, translation.compat)
        untouched = self._untouched(translator, translation.compat)
        translation.left += [fault for fault in translator.review.faults_to_fix if fault.module in untouched]
        plan = plan_of(translator.review, translation, untouched)
        translation.left += plan.uneditable
        if refusal := translator.refuse_if_incomplete(translation).refusal:
            raise RefusedError(refusal)
        try:
            files = {module: _new_file(module, edits) for module, edits in plan.edits.items()}
        except UneditableError as error:
            raise RefusedError(FixRefusal(str(error))) from None
        for file in files.values():
            if self.files.get(file.script.path, file) != file:
                raise RefusedError(FixRefusal(f"It shares {file.script.path} with another program. Run --fix again."))
        scripts = {module: file.script for module, file in files.items()}
        if files and (flaw := reason_to_reject_edits(translator.review, scripts, plan, translation.left)):
            raise RefusedError(
                FixRefusal(f"{flaw} Update it by hand, or run it on the release that it was written for.")
            )
        return [*files.values(), *_added_files(plan)]

    def _maybe_running(self, translator: Translator) -> list[Translator]:
        """The other programs that the compat route of this one could disturb."""
        return [one for one in self.translators if one is not translator and one.source.may_target_installed]

    def _untouched(self, translator: Translator, compat: Compat | None) -> set[Module]:
        """Those that may not be edited: outside the named paths, or shared with a program that works."""
        shared = {module for one in self._maybe_running(translator) for module in one.modules} if compat else set()
        return {
            one
            for one in translator.modules
            if one not in self.named or (one in shared and one not in translator.faulty)
        }

    def _refuse_to_reach_further(self, translator: Translator, compat: Compat | None) -> None:
        outside = (module for module in translator.modules if module not in self.named)
        if needed := [one for one in outside if one in translator.faulty or (compat and compat.needs_edits(one))]:
            paths = _listed([os.path.realpath(one.path) if os.path.islink(one.path) else one.path for one in needed])
            raise RefusedError(
                FixRefusal(f"The program also needs edits in {paths}. Give those files too, or their folder.")
            )
        for other in self._maybe_running(translator):
            for module in (module for module in other.modules if compat and compat.needs_edits(module)):
                raise RefusedError(_shared_with(other.review.subject.flow.entries[0].path, f"uses {module.path}"))
        if compat and compat.has_keras_2:
            self._refuse_if_model_loader_unedited(translator, self._maybe_running(translator))

    @staticmethod
    def _refuse_if_model_loader_unedited(translator: Translator, others: list[Translator]) -> None:
        saved = saved_by(translator.review.program)
        readers = (one.review.program for one in others if saved and not one.review.program.is_translated)
        for file in (file for program in readers for file in loaded_by(program)):
            if any(may_be_one_file(one, file) for one in saved):
                raise RefusedError(_shared_with(file.site.module.path, "may load a model that this saves"))

    def _edited(self, file: NewFile) -> Edited:
        path, change = file.script.path, file.change
        name = "code.py" if path == TEXT_NAME else Path(os.path.relpath(os.path.realpath(path), self.base)).as_posix()
        answer = Edited(path, diff_of(name, file.before, file.script.written), is_new=file.before is None)
        if change:
            old = None if change.old is None else change.old.decode(errors="surrogateescape")
            answer.patch = diff_of(name, old, change.new.decode(errors="surrogateescape"))
        else:
            answer.text, answer.patch = None if answer.is_new else file.script.written, answer.diff
        return answer

    def write(self) -> None:
        fixed = self.fixed
        fixed.written = True
        try:
            originals = write_all([file.change for file in self.files.values() if file.change])
        except NotWrittenError as error:
            others = f"No file was changed, because {error.path} could not be."
            fixed.left_alone |= {file.path: others for file in fixed.files if not file.is_new}
            fixed.left_alone[error.path], fixed.files = str(error), []
            return
        for file in fixed.files:
            file.original = originals.get(file.path)


def _shared_with(script: str, how: str) -> FixRefusal:
    reason = f"{script} {how}, and may be running on the installed release, which the edits would change."
    return FixRefusal(f"{reason} If both are old code, give their release with --from.", asks_for_a_release=True)


def _listed(paths: list[str]) -> str:
    more = f" and {len(paths) - MAX_PATHS} more" if len(paths) > MAX_PATHS else ""
    return ", ".join(paths[:MAX_PATHS]) + more


def _new_file(module: Module, edits: list[Edit]) -> NewFile:
    script = module.script
    own = placed(script, edits)
    if writes_a_script(script, (edit.start.line for edit in own)):
        raise UneditableError(f"{script.path} writes a script with %%writefile. Fix that script, and paste it back.")
    if script.digest is None:
        return NewFile(script_of(script.path, edited(script.written, own)), script.written, None)
    try:
        data = Path(script.path).read_bytes()
    except OSError:
        data = b""
    if digest_of(data) != script.digest:
        raise UneditableError(f"{script.path} changed while it was being checked. Run --fix again.")
    new = edited_file(data, script, own)
    return NewFile(script_from(script.path, new), script.written, FileChange(script.path, data, new))


def _added_files(plan: EditPlan) -> list[NewFile]:
    """The reader of MNIST. Beside a text that is no file, it is only shown."""
    files = []
    is_for_a_text = any(module.script.digest is None for module in plan.edits)
    for path, text in plan.new_files.items():
        if not os.path.lexists(path) or any(module.path == TEXT_NAME for module in plan.edits):
            change = None if is_for_a_text else FileChange(path, None, text.encode())
            files.append(NewFile(Script(path, text, written=text), None, change))
        elif not (os.path.isfile(path) and b"def read_data_sets" in Path(path).read_bytes()):
            raise RefusedError(FixRefusal(f"{path} has the name of the reader that the edits import. Rename it."))
    return files
