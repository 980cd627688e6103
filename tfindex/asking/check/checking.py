"""Puts the answer to `check` together."""

import os
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from glob import escape, glob
from pathlib import Path

from tfindex.asking.check import routes
from tfindex.asking.check.answers import Findings
from tfindex.asking.check.code.modules import EVERY_RULE
from tfindex.asking.check.code.project import MAX_FOLLOWED, Project, key_of
from tfindex.asking.check.code.scripts import (
    TEXT_NAME,
    Script,
    UnreadableError,
    files_in,
    identity_of,
    read_script,
    script_of,
)
from tfindex.asking.check.dating.sources import given_in
from tfindex.asking.check.edits import writing
from tfindex.asking.check.faults import findings_of
from tfindex.asking.check.fix.fixing import Fixing
from tfindex.asking.check.fix.translating import Translator, mismatch_in_words
from tfindex.asking.check.installed import Installed
from tfindex.asking.check.programs import reviews_of
from tfindex.asking.check.review import CheckContext, Review
from tfindex.asking.check.rules import catalog
from tfindex.asking.check.rules.judge import Judge
from tfindex.asking.check.saved import SavedReview, is_model_file
from tfindex.asking.query.reader import Reader
from tfindex.common.cache.places import StrPath
from tfindex.common.errors import TfindexError
from tfindex.making.extract.facts import place_of


@dataclass
class Question:
    paths: Sequence[StrPath] = ()
    text: str | None = None
    text_path: str = TEXT_NAME  # The file that an editor holds the text for. Its imports are followed from there.
    diff: bool = False
    fix: bool = False
    source: str | None = None
    ignore: Sequence[str] = ()


def check(reader: Reader | None, question: Question) -> Findings:
    """With no index, it has the releases and no findings."""
    _refuse_bad_use(reader, question)
    installed = Installed(reader)
    asked = CheckContext(
        installed=installed,
        judge=Judge(reader, installed) if reader else None,
        given=given_in(question.source),
        ignored=catalog.rules_named([question.ignore] if isinstance(question.ignore, str) else question.ignore),
    )
    with writing.fix_lock() if question.fix else nullcontext():
        answer = _answer(question, asked)
    answer.warnings += reader.warnings() if reader else []
    return answer


def _refuse_bad_use(reader: Reader | None, question: Question) -> None:
    if not question.paths and question.text is None:
        raise TfindexError("Give scripts, notebooks, Keras models or folders to check, such as `tfindex check .`")
    if reader is None and (question.diff or question.fix):
        raise TfindexError(
            "The edits depend on the installed TensorFlow, and it has no index yet. Run `tfindex build`."
        )
    if reader:
        reader.require("_other_names", "`check`")
        if not reader.has_name("tf"):
            raise TfindexError("`check` needs an index of an installed TensorFlow. Run `tfindex build --python EXE`.")


def _answer(question: Question, asked: CheckContext) -> Findings:
    answer = Findings(version=asked.installed.version)
    files = list(dict.fromkeys(file for path in question.paths for file in files_in(os.fspath(path), answer.problems)))
    is_cut_off = _recover_interrupted_fix(files, question, answer)
    scripts = list(_scripts([file for file in files if not is_model_file(file)], question, answer.problems))
    project = Project(scripts, answer.problems)
    reviews = reviews_of(project, asked, set(project.modules.values()))
    models = [SavedReview(file, asked, answer.problems) for file in files if is_model_file(file)]
    answer.files = len(project.scripts) + sum(model.is_read for model in models)
    _add_findings(answer, project, reviews, models)
    translators = [Translator(review) for review in reviews]
    if answer.uses:
        routes.add_routes(answer, project, translators, models, asked)
    answer.will_fail |= is_cut_off
    if question.diff or question.fix:
        _add_edits(answer, question, asked, scripts, translators)
        assert answer.fixed
        left = (model.outlasting_compat if answer.fixed.route == "compat" else model.findings for model in models)
        answer.fixed.remaining += [one for findings in left for one in findings if one.kind != "deprecated"]
    else:
        mismatched = (one for one in reviews if one.source.mismatch and not one.program.is_translated)
        answer.warnings += [mismatch_in_words(review.source) for review in mismatched]
    return answer


def _recover_interrupted_fix(files: list[str], question: Question, answer: Findings) -> bool:
    """With `--fix`, rolls back an interrupted earlier run.

    Without it, reports such a run as a problem and returns True.
    """
    folders = writing.interrupted_folders(files)
    if folders and question.fix:
        writing.roll_back_interrupted(folders)
        answer.warnings.append("An earlier --fix was interrupted. This one starts again from the originals.")
        files[:] = [file for file in files if os.path.lexists(file)]
        return False
    for folder in folders:
        answer.problems[str(folder)] = "holds a --fix that was interrupted; run --fix again to finish it"
    return bool(folders)


def _scripts(files: list[str], question: Question, problems: dict[str, str]) -> Iterator[Script]:
    """A file that has two names is read once."""
    first_names: dict[object, str] = {}
    for path in files:
        first_names.setdefault(identity_of(path), path)
    for path in first_names.values():
        try:
            yield read_script(path)
        except UnreadableError as error:
            problems[path] = str(error)
    try:
        yield from [] if question.text is None else [script_of(question.text_path, question.text)]
    except UnreadableError as error:
        problems[question.text_path] = str(error)


def _add_findings(answer: Findings, project: Project, reviews: list[Review], models: list[SavedReview]) -> None:
    answer.problems |= {module.path: module.problem for module in project.modules.values() if module.problem}
    order = {script.path: position for position, script in enumerate(project.scripts.values())}
    found = findings_of([fault for review in reviews for fault in (*review.faults, *review.lacking)])
    answer.findings = sorted(found, key=lambda finding: order[finding.path])
    answer.findings += [finding for model in models for finding in model.findings]
    answer.will_fail = any(finding.fails for finding in answer.findings)
    answer.will_differ = any(finding.kind == "changed" for finding in answer.findings)
    answer.uses = sum(len(review.program.uses) for review in reviews) + sum(model.layers for model in models)
    answer.ignored = len(findings_of([fault for review in reviews for fault in review.silenced if fault.message]))
    answer.skipped = sum(len(review.program.every_use) - len(review.program.uses) for review in reviews)
    for module in project.modules.values():
        for line, names in module.ignored.items():
            unknown, place = names - catalog.SUMMARIES.keys() - {EVERY_RULE}, module.place_in_words(place_of(line, 1))
            answer.warnings += [f"{place}: {catalog.no_such_rule(name)}" for name in sorted(unknown)]


def _add_edits(
    answer: Findings, question: Question, asked: CheckContext, scripts: list[Script], translators: list[Translator]
) -> None:
    named_keys = {key_of(script.path) for script in scripts}
    if any(one.translation for one in translators) and (neighbours := _neighbours(scripts, named_keys)):
        project = Project([*scripts, *neighbours], {})
        asked_about = {module for key, module in project.modules.items() if key in named_keys}
        translators = [Translator(review) for review in reviews_of(project, asked, asked_about)]
    given = [Path(key_of(os.path.expanduser(os.fspath(path)))) for path in [*question.paths, question.text_path]]
    modules = {module: Path(key_of(module.path)) for one in translators for module in one.modules}
    named = {module for module, path in modules.items() if any(map(path.is_relative_to, given))}
    fixing = Fixing(translators, named, _base_of([script.path for script in scripts if script.path != TEXT_NAME]))
    if question.fix:
        fixing.write()
    answer.fixed = fixed = fixing.fixed
    fixed.to_install = [one for one in fixed.requirements if not asked.installed.meets(one)]
    for path in (path for path in answer.problems if os.path.isfile(path) and key_of(path) not in named_keys):
        fixed.left_alone.setdefault(path, f"It {answer.problems[path]}.")


def _neighbours(scripts: list[Script], named_keys: set[str]) -> list[Script]:
    """The scripts beside the named ones. One of them may import a named one, or load what it saves."""
    folders = dict.fromkeys(os.path.dirname(script.path) for script in scripts if script.path != TEXT_NAME)
    paths = (path for folder in folders for path in sorted(glob(os.path.join(escape(folder), "*.py"))))
    others = [path for path in paths if key_of(path) not in named_keys and not os.path.islink(path)]
    return list(_scripts(others[:MAX_FOLLOWED], Question(), {}))


def _base_of(paths: list[str]) -> str:
    """The folder that the names in a diff start from: the current one, if all of the files lie under it."""
    here, folders = Path.cwd().resolve(), [Path(path).resolve().parent for path in paths]
    if all(folder.is_relative_to(here) for folder in folders):
        return str(here)
    return os.path.commonpath([folder for folder in folders if folder.anchor == folders[0].anchor])
