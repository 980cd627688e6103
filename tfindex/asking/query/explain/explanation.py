"""Puts the answer to `explain` together."""

import re
from collections.abc import Mapping

from tfindex.asking.query.answers import Location, Place
from tfindex.asking.query.explain.advice.case import Case
from tfindex.asking.query.explain.advice.engine import advise, advise_if_tensorflows
from tfindex.asking.query.explain.answers import Explanation, NamedOp, Site
from tfindex.asking.query.explain.checks import StoredCheck, checks_where, files_called, ops_reaching
from tfindex.asking.query.explain.kernel_choice import forms_of
from tfindex.asking.query.explain.origin import Owner, origin_of
from tfindex.asking.query.explain.paste import Error, errors_in, message_of
from tfindex.asking.query.explain.ranking import MOST_OF_A_MESSAGE, Ranked, Ranking
from tfindex.asking.query.explain.reworded import todays_function
from tfindex.asking.query.explain.sites import add_code, at_lines, by_file, site_of, with_the_ops_code
from tfindex.asking.query.explain.strings import lines_asserting
from tfindex.asking.query.explain.unknown_cause import next_diagnostic_step
from tfindex.asking.query.explain.your_code import your_code
from tfindex.asking.query.names.spelling import sanitize_for_sqlite
from tfindex.asking.query.names.targets import symbols_named
from tfindex.asking.query.ops.definitions import read_python_names
from tfindex.asking.query.reader import Reader
from tfindex.common.errors import TfindexError
from tfindex.common.history.releases import TENSORFLOW, every_release, in_words, releases_in_mask
from tfindex.common.kernels import is_onednn_op

MAX_PASTE = 200 * 1024**2
MAX_SITES, MAX_OPS = 4, 4
RIVAL_SHARE = 0.5  # A site with less than this share of the best score is not worth showing.
QUOTED_LENGTH, MESSAGE_LENGTH = 48, 800


def explain(
    reader: Reader, paste: str, installed: Mapping[str, str] | None = None, onednn_setting: str | None = None
) -> Explanation:
    """`installed` and `onednn_setting` are those of the process that failed, where they are known."""
    if not paste.strip() or len(paste) > MAX_PASTE:
        raise TfindexError(
            f"Give the text of an error, up to {MAX_PASTE >> 20} MB: as an argument, with --file, or through a pipe."
        )
    errors = [error._replace(onednn_setting=onednn_setting) for error in errors_in(sanitize_for_sqlite(paste))]
    cases = [_case(reader, error, installed) for error in errors]
    answers: list[Explanation] = []
    for case in cases:
        answer = _explain(case)
        if answers and _is_irrelevant_log_line(case, answer, cases[0]):
            continue
        answers.append(answer)
        if answer.causes or (answer.sites and not _only_wraps(case, cases)):
            break
    else:
        answer = next((one for one in answers if one.found), answers[0])
    answer.notes += _on_other_lines(cases[1:], answer)
    answer.your_code = next(
        (case.yours for case in cases if case.yours and (len(cases) == 1 or not case.error.is_log_line)), None
    )
    answer.lacks_sources = not reader.meta["source"]
    answer.warnings = reader.warnings(answer)
    return answer


def _case(reader: Reader, error: Error, installed: Mapping[str, str] | None) -> Case:
    named = (
        op for name in error.op_names for op in reader.column("SELECT name FROM ops WHERE _folded = ?", name.lower())
    )
    return Case(
        reader=reader,
        error=error,
        origin=origin_of(reader, error, installed),
        yours=your_code(error),
        ops=list(dict.fromkeys(named)),
    )


def _is_irrelevant_log_line(case: Case, answer: Explanation, gravest: Case) -> bool:
    """Whether to skip this answer: its cause is harmless, or it is for a less severe log line and has no cause."""
    is_milder = case.error.is_log_line and case.error.level != gravest.error.level
    return any(cause.harmless for cause in answer.causes) or (is_milder and not answer.causes)


def _only_wraps(case: Case, cases: list[Case]) -> bool:
    """It quotes another error of the paste, or raises one of its class anew. That one may have a cause."""
    others = [other.error for other in cases if other is not case and other.error.exception]
    quoted = (other.message.squashed[:QUOTED_LENGTH] in case.error.whole for other in others)
    return any(quoted) or any(other.exception == case.error.exception for other in others)


def _on_other_lines(cases: list[Case], answer: Explanation) -> list[str]:
    """A log has many lines, and each has its own cause."""
    notes, said = [], {cause.rule for cause in answer.causes}
    for case in cases:
        for cause in advise(case).causes[:1] if case.error.is_log_line else ():
            if cause.rule not in said:
                said.add(cause.rule)
                advice = "harmless." if cause.harmless else " ".join(cause.lines())
                notes.append(f'Also "{case.error.message.slice(0, QUOTED_LENGTH)}...": {advice}')
    return notes


def _explain(case: Case) -> Explanation:
    reader, error, origin = case.reader, case.error, case.origin
    answer = Explanation(False, error.message.slice(0, MESSAGE_LENGTH), exception=error.exception)
    if origin.owner is Owner.ANOTHER_LIBRARY:
        answer.other_library = origin.library
        return answer
    verdict = advise(case)
    answer.causes, answer.keras = verdict.causes, origin.keras
    ops = case.ops
    if verdict.advice:
        ops, answer.suggestions = verdict.advice.ops or ops, verdict.advice.suggestions
    if origin.releases != every_release(TENSORFLOW):
        answer.releases = [one.name for one in releases_in_mask(TENSORFLOW, origin.releases)]
    if origin.is_another_release(reader):
        made_by = in_words(TENSORFLOW, origin.releases)
        answer.notes.append(f"Your error is from TensorFlow {made_by}, but this index is for {reader.version}.")
    _add_places(answer, Ranking(reader, error, origin, ops), ops)
    if not answer.causes:
        answer.if_tensorflows = advise_if_tensorflows(case)
        answer.to_settle = None if answer.if_tensorflows else next_diagnostic_step(case, answer)
    return answer


def _add_places(answer: Explanation, ranking: Ranking, ops: list[str]) -> None:
    reader, error = ranking.reader, ranking.error
    shown = [] if error.is_about_a_name else _best_checks(reader, ranking, bool(ops))
    if "Instructionsforupdating:" in error.whole:  # It is deprecation.py's, and many other warnings read alike.
        shown = [one for one in shown if one.fit.exact]
    answer.sites = _sites(reader, ranking, shown)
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
    if error.file and reader.meta["source"] and not (ranking.named_files or answer.sites):
        answer.notes.append(f"It was logged by {error.file}, which is not indexed. `--all-sources` adds XLA and MLIR.")
    is_settled = bool(answer.sites) and answer.sites[0].certain and answer.sites[0].line is not None
    if not reader.meta["source"] and not is_settled and (error.is_from_cpp or any(site.url for site in answer.sites)):
        answer.found |= bool(ops)
        is_placed = any(site.match == "exact" for site in answer.sites)
        answer.notes += reader.sources_would_add(
            "the line that raised it" if is_placed else "a search of the C++ code too"
        )


def _with_the_form_that_raised(reader: Reader, ops: list[str], check: StoredCheck) -> list[str]:
    owners = ops_reaching(reader, check)
    forms = [op for op in (ops[0], *forms_of(reader, ops[0])) if op in owners]
    return list(dict.fromkeys([*forms[:1], *ops[1:]])) if forms else ops


def _fused_op_of(reader: Reader, shown: list[Ranked], ranking: Ranking) -> list[str]:
    """A fused node is named after its Relu, though the fault is its MatMul's."""
    owners = ops_reaching(reader, shown[0].check) if shown else []
    reaching = [op for op in ranking.choice.ops if op in owners]
    own = [op.partition("Fused")[2] for op in reaching if op.startswith("_")]
    return [op for op in own if reader.has_op(op)][:1] if len(own) == len(reaching) else []


def _best_checks(reader: Reader, ranking: Ranking, has_op: bool) -> list[Ranked]:
    """The inner error that the best one quotes, the best one, and its rivals."""
    ranked, error = ranking.best_first(), ranking.error
    if not reader.meta["source"] and (has_op or error.logged):
        # The true site is likely in a .cc file, so a look-alike in a header or in Python is not offered.
        ranked = [one for one in ranked if _could_raise(one, ranking)]
    rivals = _one_of_each_absent_file([one for one in ranked if one.score >= RIVAL_SHARE * ranked[0].score])
    quoted = _quoted(ranking, ranked[0]) if ranked and ranked[0].check.path not in ranking.named_files else []
    return [*quoted, *(one for one in rivals if all(one.check != inner.check for inner in quoted))][:MAX_SITES]


def _one_of_each_absent_file(ranked: list[Ranked]) -> list[Ranked]:
    best: dict[str | int, Ranked] = {}
    for one in ranked:
        best.setdefault(one.check.path if one.check.is_absent else one.check.id, one)
    return list(best.values())


def _quoted(ranking: Ranking, outer: Ranked) -> list[Ranked]:
    for value in outer.fit.values:
        if len(value.value) > 15 and value.value.count(" ") > 2:
            bare = ranking.error._replace(message=message_of(value.value), exception="", frames=[])
            inner = Ranking(ranking.reader, bare, ranking.origin._replace(owner=Owner.TENSORFLOW), [])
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


def _sites(reader: Reader, ranking: Ranking, shown: list[Ranked]) -> list[Site]:
    if ranking.error.logged and ranking.named_files:  # The message names its own place, so all else only passed it on.
        shown = [one for one in shown if one.check.path in ranking.named_files]
    sites = [site_of(reader, one.check, "exact" if one.fit.exact else "similar", one.fit) for one in shown]
    for site, one in zip(sites, shown, strict=True):
        site.match = "other_op" if ranking.belongs_to_another_op(one.check) else site.match
    if sites and sites[0].match == "exact":
        sites[0].certain = ranking.is_certain(shown[0], [o for o in shown[1:] if not _quotes(o, shown[0])])
    elif (function := todays_function(ranking.error)) and (reworded := _checks_in(reader, function)):
        chosen = next((one.check for one in shown if one.check in reworded), reworded[0])
        sites = [site_of(reader, chosen, "reworded"), *(site for site in sites if site.function != chosen.function)]
    passing = [site_of(reader, check, "line") for check in ranking.log.checks[:1] if check.template is None]
    asserted = at_lines(reader, lines_asserting(reader, ranking.error), "text")
    return [*asserted, *with_the_ops_code(reader, ranking, sites)][:MAX_SITES] or passing or by_file(reader, ranking)


def _quotes(outer: Ranked, inner: Ranked) -> bool:
    start = (inner.check.message or "").partition("{")[0][:30].strip()
    return len(start) > 12 and any(start in value.value for value in outer.fit.values)


def _checks_in(reader: Reader, function: str) -> list[StoredCheck]:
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


def _ops_of(reader: Reader, checks: list[StoredCheck], logged_at: Place | None) -> list[str]:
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
