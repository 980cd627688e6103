"""Puts the answer to `explain` together."""

import re
from dataclasses import replace

from tfindex.asking.query.answers import Location, Place
from tfindex.asking.query.explain.answers import Cause, Explanation, NamedOp, Site
from tfindex.asking.query.explain.checks import Row, checks_where, files_called, ops_reaching
from tfindex.asking.query.explain.face_value import only_a_warning, own_cure
from tfindex.asking.query.explain.families import diagnose
from tfindex.asking.query.explain.kernel_choice import forms_of
from tfindex.asking.query.explain.known import Known, known_messages
from tfindex.asking.query.explain.old_code import PYTHONS_OWN, diagnose_old_code
from tfindex.asking.query.explain.paste import Error, errors_in, message_of
from tfindex.asking.query.explain.ranking import MOST_OF_A_MESSAGE, Ranked, Ranking
from tfindex.asking.query.explain.reasoning import reasoned
from tfindex.asking.query.explain.sites import add_code, at_lines, by_file, site_of, with_the_ops_code
from tfindex.asking.query.explain.strings import lines_asserting
from tfindex.asking.query.explain.versions import is_another_release, missing_wheel, releases_behind, unfit_companion
from tfindex.asking.query.explain.violation import violation_of
from tfindex.asking.query.explain.your_code import your_code
from tfindex.asking.query.names.spelling import storable
from tfindex.asking.query.names.targets import symbols_named
from tfindex.asking.query.ops.definitions import read_python_names
from tfindex.asking.query.reader import Reader
from tfindex.common.errors import TfindexError
from tfindex.common.history.releases import TENSORFLOW, every_release, in_words, members_of
from tfindex.common.kernels import is_onednn_op

MAX_PASTE = 200 * 1024**2
MAX_SITES, MAX_OPS = 4, 4
RIVAL_SHARE = 0.5  # A site with less than this share of the best score is not worth showing.
QUOTED_LENGTH = 48


def explain(reader: Reader, paste: str, onednn_setting: str | None = None) -> Explanation:
    """`onednn_setting` is that of the process that failed, where it is known."""
    if not paste.strip() or len(paste) > MAX_PASTE:
        raise TfindexError(
            f"Give the text of an error, up to {MAX_PASTE >> 20} MB: as an argument, with --file, or through a pipe."
        )
    errors, answers = [error._replace(onednn_setting=onednn_setting) for error in errors_in(storable(paste))], []
    for error in errors:
        answers.append(answer := _explain(reader, error))
        if answer.sites or answer.causes:
            break
    else:
        answer = next((one for one in answers if one.found), answers[0])
    for line in (error for error in errors[len(answers) :] if error.is_log_line):
        said = [cause.cure for cause in answer.causes]
        new = [known.cause for known in known_messages(reader, line) if known.cause.cure not in said]
        answer.causes += [
            replace(cause, cure=f'Also "{line.message.slice(0, QUOTED_LENGTH)}...": {cause.cure}') for cause in new[:1]
        ]
    answer.your_code = next(
        filter(None, (your_code(error.traceback) for error in errors if not error.is_log_line or len(errors) == 1)),
        None,
    )
    answer.diagnosis = [line for cause in answer.causes for line in cause.lines()]
    answer.lacks_sources = not reader.meta["source"]
    answer.warnings = reader.warnings(answer)
    return answer


def _explain(reader: Reader, error: Error) -> Explanation:
    answer = Explanation(False, error.message.slice(0, 400), exception=error.exception)
    named = (
        op for name in error.op_names for op in reader.column("SELECT name FROM ops WHERE _folded = ?", name.lower())
    )
    ops = diagnose(reader, error, list(dict.fromkeys(named)), answer)
    answer.your_code, behind = your_code(error.traceback), releases_behind(error)
    answer.releases = (
        [] if behind == every_release(TENSORFLOW) else [one.name for one in members_of(TENSORFLOW, behind)]
    )
    worked_out, known = None, list[Known]()
    if not error.is_another_librarys:
        worked_out = missing_wheel(error) or unfit_companion(reader, error, behind) or reasoned(reader, error)
        known = known_messages(reader, error)
    if worked_out:
        answer.causes.append(worked_out)
    else:
        diagnose_old_code(reader, error, answer, behind)
        if any(not one.is_general for one in known):  # A row for this very message beats a guess.
            answer.causes = [cause for cause in answer.causes if cause.certainty == "known"]
    answer.causes += [one.cause for one in known if not (worked_out or (answer.causes and one.is_general))]
    if is_another_release(reader, behind):
        made_by = in_words(TENSORFLOW, behind)
        answer.notes.append(f"The paste is from TensorFlow {made_by}, and this index is of {reader.version}.")
    ranking = Ranking(reader, error, ops)
    shown = [] if PYTHONS_OWN.search(error.message.squashed[:200]) else _best_checks(reader, ranking, bool(ops))
    if "Instructionsforupdating:" in error.whole:  # It is deprecation.py's, and many other warnings read alike.
        shown = [one for one in shown if one.fit.exact]
    answer.sites = _sites(reader, ranking, shown, known)
    if answer.sites and answer.sites[0].match != "file":
        add_code(answer.sites[0])
    _add_logged_line(reader, answer, error, ranking)
    if not ops and (answer.logged_at or not answer.causes):
        ops = _ops_of(reader, [one.check for one in shown[:1]] + ranking.log.checks, answer.logged_at)
    if ops and shown and error.has_only_a_node_name:
        ops = _with_the_form_that_raised(reader, ops, shown[0].check)
    ops = _fused_op_of(reader, shown, ranking) or [op for op in ops if not is_onednn_op(op)] or ops
    answer.ops = [NamedOp(op, [symbol.name for symbol in read_python_names(reader, op)]) for op in ops[:MAX_OPS]]
    answer.found = bool(answer.sites or answer.causes)
    if answer.sites and not answer.causes:
        general = (
            _by_todays_wording(reader, error, answer.sites[0])
            or own_cure(error)
            or violation_of(reader, answer.sites[0], answer.ops)
            or only_a_warning(error)
        )
        answer.causes += [general] if general else []
    elif error.from_tensorflow and not answer.causes and (own := own_cure(error)):
        answer.causes, answer.found = [own], True
    if error.file and reader.meta["source"] and not (ranking.named_files or answer.sites):
        answer.notes.append(f"It was logged by {error.file}, which is not indexed. `--all-sources` adds XLA and MLIR.")
    is_settled = bool(answer.sites) and answer.sites[0].certain and answer.sites[0].line is not None
    if not reader.meta["source"] and not is_settled and (error.is_from_cpp or any(site.url for site in answer.sites)):
        answer.found |= bool(ops)
        is_placed = any(site.match == "exact" for site in answer.sites)
        answer.notes += reader.sources_would_add("the line that raised it" if is_placed else "more places to search")
    return answer


def _with_the_form_that_raised(reader: Reader, ops: list[str], check: Row) -> list[str]:
    owners = ops_reaching(reader, check)
    forms = [op for op in (ops[0], *forms_of(reader, ops[0])) if op in owners]
    return list(dict.fromkeys([*forms[:1], *ops[1:]])) if forms else ops


def _fused_op_of(reader: Reader, shown: list[Ranked], ranking: Ranking) -> list[str]:
    """A fused node is named after its Relu, though the fault is its MatMul's."""
    owners = ops_reaching(reader, shown[0].check) if shown else []
    reaching = [op for op in ranking.choice.ops if op in owners]
    own = [op.partition("Fused")[2] for op in reaching if op.startswith("_")]
    return [op for op in own if reader.has_op(op)][:1] if len(own) == len(reaching) else []


def _by_todays_wording(reader: Reader, error: Error, site: Site) -> Cause | None:
    """An older or a retyped message gets the advice for the message that it resembles."""
    if site.match != "similar" or not site.message:
        return None
    causes = (replace(one.cause, certainty="likely") for one in known_messages(reader, error, site.message))
    return next(causes, None)


def _best_checks(reader: Reader, ranking: Ranking, has_op: bool) -> list[Ranked]:
    """The inner error that the best one quotes, the best one, and its rivals."""
    ranked, error = ranking.best_first(), ranking.error
    if not reader.meta["source"] and (has_op or error.logged):
        # The true site is likely in a .cc file, so a look-alike in a header or in Python is not offered.
        ranked = [one for one in ranked if _could_raise(one, ranking)]
    rivals = _one_of_each_absent_file([one for one in ranked if one.score >= RIVAL_SHARE * ranked[0].score])
    quoted = _quoted(reader, error, ranked[0]) if ranked and ranked[0].check.path not in ranking.named_files else []
    return [*quoted, *(one for one in rivals if all(one.check != inner.check for inner in quoted))][:MAX_SITES]


def _one_of_each_absent_file(ranked: list[Ranked]) -> list[Ranked]:
    best: dict[str | int, Ranked] = {}
    for one in ranked:
        best.setdefault(one.check.path if one.check.is_absent else one.check.id, one)
    return list(best.values())


def _quoted(reader: Reader, error: Error, outer: Ranked) -> list[Ranked]:
    for value in outer.fit.values:
        if len(value.value) > 15 and value.value.count(" ") > 2:
            bare = error._replace(message=message_of(value.value), exception="", frames=[], from_tensorflow=True)
            inner = Ranking(reader, bare, [])
            found = [
                one for one in inner.best_first() if one.fit.exact and one.fit.at_start and one.check != outer.check
            ]
            if found:
                return [one for one in found[:2] if one.fit.letters == found[0].fit.letters]
    return []


def _could_raise(one: Ranked, ranking: Ranking) -> bool:
    check, error = one.check, ranking.error
    if check.is_absent:
        return one.fit.exact or check.id in ranking.tied
    if check.path.endswith(".py"):
        return one.fit.exact and not error.is_marked_as_cpp
    stage, _ = ranking.tied.get(check.id, (None, 0))
    is_in_its_stage = stage == ranking.stage() or (stage == "kernel" and not error.at_graph_building)
    is_the_message = stage is None and one.fit.at_start and one.fit.share >= MOST_OF_A_MESSAGE
    return one.fit.exact and (is_in_its_stage or is_the_message or check in ranking.log.checks)


def _sites(reader: Reader, ranking: Ranking, shown: list[Ranked], known: list[Known]) -> list[Site]:
    if ranking.error.logged and ranking.named_files:  # The message names its own place, so all else only passed it on.
        shown = [one for one in shown if one.check.path in ranking.named_files]
    sites = [site_of(reader, one.check, "exact" if one.fit.exact else "similar", one.fit) for one in shown]
    for site, one in zip(sites, shown, strict=True):
        site.match = "other_op" if ranking.is_another_ops(one.check) else site.match
    if sites and sites[0].match == "exact":
        sites[0].certain = ranking.is_certain(shown[0], [o for o in shown[1:] if not _quotes(o, shown[0])])
    elif reworded := [check for one in known if one.function for check in _checks_in(reader, one.function)]:
        chosen = next((one.check for one in shown if one.check in reworded), reworded[0])
        sites = [site_of(reader, chosen, "reworded"), *(site for site in sites if site.function != chosen.function)]
    passing = [site_of(reader, check, "line") for check in ranking.log.checks[:1] if check.template is None]
    asserted = at_lines(reader, lines_asserting(reader, ranking.error), "text")
    return [*asserted, *with_the_ops_code(reader, ranking, sites)][:MAX_SITES] or passing or by_file(reader, ranking)


def _quotes(outer: Ranked, inner: Ranked) -> bool:
    start = (inner.check.message or "").partition("{")[0][:30].strip()
    return len(start) > 12 and any(start in value.value for value in outer.fit.values)


def _checks_in(reader: Reader, function: str) -> list[Row]:
    for target in sorted(symbols_named(reader, function, "::" if "::" in function else "."))[:1]:
        for table in ("checks", "log_lines"):
            if found := checks_where(reader, "symbol_id = ?", target.symbol_id, table=table):
                return found
    return []


def _add_logged_line(reader: Reader, answer: Explanation, error: Error, ranking: Ranking) -> None:
    if error.logged:
        name, line = error.logged
        paths = [check.path for check in ranking.log.checks] or files_called(reader, name, error)
        raising = [site.path for site in answer.sites if site.path in paths]  # Several files may have that name.
        answer.logged_at = reader.file_place((raising or paths)[0], line) if paths else None
        if isinstance(answer.logged_at, Location) and not (ranking.log.checks or raising):
            answer.notes.append(f"{name}:{line} is not a check in these sources, so the log is of another revision.")


def _ops_of(reader: Reader, checks: list[Row], logged_at: Place | None) -> list[str]:
    """The ops that reach a check, if they are few enough to mean something."""
    ops = [
        op
        for check in checks
        for op in reader.column(
            """
            SELECT op FROM op_checks JOIN ops ON name = op
            WHERE check_id = ? AND in_runtime IS NOT 0 AND op NOT GLOB '_*' AND stage != 'python'
            GROUP BY op ORDER BY min(distance), length(op)
            """,
            check.id,
        )
    ]
    ops = list(dict.fromkeys(ops))
    if not ops:  # Many ops reach the file of a helper, and so do calls that run none.
        own = [check for check in checks if check.is_absent and re.search("/(kernels|ops)/", check.path)]
        ops = [op for check in own for op in ops_reaching(reader, check) if op[0] != "_"]
    if logged_at:
        in_file = reader.column("SELECT DISTINCT op FROM kernels WHERE method_path = ?", logged_at.path)
        ops = [op for op in ops if op in in_file] or ops
    return ops if len(ops) <= 2 * MAX_OPS else []
