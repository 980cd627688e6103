"""Shows the answer to `check`: the verdict, the routes, and the findings of the port as linters do."""

import os
from collections import defaultdict
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import groupby

from tfindex.asking.check.answers import Edited, Finding, Findings, Fixed, Limit, Route
from tfindex.common.history.installing import pip_line
from tfindex.common.history.releases import KERAS, TENSORFLOW
from tfindex.faces.render.code import show_unified
from tfindex.faces.render.screen import Screen, counted, place, styled
from tfindex.faces.render.wording import titled_spans

MAX_REPEATS, MAX_KINDS, MAX_REMAINING, MAX_LIMITS = 12, 40, 5, 4
NEW_FILE = "(new: it downloads and reads MNIST, as the old reader did)"
MARGIN = " " * 12
ERAS = {
    "tensorflow_0": "TensorFlow 0.x code",
    "tensorflow_1": "TensorFlow 1 code",
    "tensorflow_2": "code for an earlier TensorFlow 2",
    "keras_1": "Keras 1 code",
    "keras_2": "Keras 2 code",
}
CHANGES = {
    "v1_names": "import tensorflow.compat.v1 as tf",
    "graph_mode": "call tf.disable_v2_behavior()",
    "v1_tensors": "turn off TensorFlow 2's shapes and its == on tensors",
    "keras_2": "use tf_keras (Keras 2), with TF_USE_LEGACY_KERAS=1 set before the import",
    "tf_slim": "use tf_slim instead of contrib's layers",
    "clipping": "clip the probabilities in cross-entropy, as the old Keras did",
}
EDITS = {"compat": "to keep the old API working (compat)", "port": "for the current API (port)"}
# By whether the findings fail.
REMAINING_TITLES = {
    frozenset({True}): "Left to do by hand",
    frozenset({False}): "What differs",
    frozenset({True, False}): "What fails or differs",
}


def show_findings(screen: Screen, answer: Findings, everything: bool = False) -> None:
    if answer.fixed and (answer.fixed.route or answer.fixed.left_alone):
        _show_fixed(screen, answer.fixed)
        _show_old_pins(screen, answer, answer.fixed)
    else:
        screen.prose(verdict_of(answer), style="bold")
        if answer.will_fail or answer.will_differ or answer.version is None:
            _show_releases(screen, answer)
            for number, route in enumerate(answer.routes, 1):
                _show_route(screen, number, route, answer)
        if answer.findings:
            screen.line()
        _show_list(screen, answer.findings, None if everything or not screen.is_terminal else MAX_KINDS)
    for path, problem in answer.problems.items():
        if not (answer.fixed and answer.fixed.left_alone.get(path) == f"It {problem}."):
            screen.line(styled("yellow", "warning: "), f"{path} {problem}.")
    if answer.skipped:
        skipped = f"{counted(answer.skipped, 'place')} inside an `if` on TensorFlow's version, or inside a try/except"
        screen.prose(f"Skipped: {skipped}.", style="dim")


def verdict_of(answer: Findings) -> str:
    if not answer.files:
        return "No script, notebook or model could be read there."
    files, failing = counted(answer.files, "file"), [one for one in answer.findings if one.fails]
    changed = counted(sum(one.kind == "changed" for one in answer.findings), "place")
    era = f"This is {ERAS[answer.era]}. " if answer.era in ERAS and any(one.line for one in answer.limits) else ""
    if not (answer.uses or answer.skipped):
        said = f"In {files}, no import of TensorFlow or Keras was found, so nothing was checked."
    elif answer.version is None:
        said = (
            f"{era}There is no index, so only the releases are shown. "
            "Run `tfindex build` to see the problems and the edits."
        )
    elif failing:
        where = f"{len({one.path for one in failing}):,} of {files}" if answer.files > 1 else "this file"
        said = f"{era}{counted(len(failing), 'place')} in {where} will fail with TensorFlow {answer.version}."
        said += f" {changed} may give a different result." if answer.will_differ else ""
    elif answer.will_differ:
        said = f"{era}In {files}, {changed} may give a different result on TensorFlow {answer.version}."
    else:
        said = f"In {files}, tfindex found no name or argument that will fail with TensorFlow {answer.version}."
    deprecated = sum(one.kind == "deprecated" for one in answer.findings)
    said += f" {deprecated:,} deprecated." if deprecated else ""
    said += f" {counted(answer.ignored, 'finding')} ignored." if answer.ignored else ""
    return said + (
        f" {counted(len(answer.problems), 'file')} could be checked only in part." if answer.problems else ""
    )


def releases_in_words(answer: Findings) -> str:
    if not answer.releases:
        return "No release can run all of this code unchanged."
    keras = f", with {titled_spans(KERAS, answer.keras_releases)}" if answer.keras_releases else ""
    return f"This code runs unchanged on {titled_spans(TENSORFLOW, answer.releases)}{keras}."


def limit_in_words(limit: Limit) -> str:
    needs = f"needs {titled_spans(limit.package, limit.releases)}" if limit.releases else "is in no release"
    return f"{limit.name} {needs}" if limit.line else needs


def _show_releases(screen: Screen, answer: Findings) -> None:
    if not answer.uses:
        return
    screen.prose(releases_in_words(answer))
    for limit in answer.limits[:MAX_LIMITS]:
        screen.flow(["  ", place(limit.path + _where(limit)), "  "], limit_in_words(limit).split(), indent=6)
    for declared in answer.declared:
        if not declared.agrees or declared.package != "python":
            said = "" if declared.agrees else ", which cannot run this code"
            screen.prose(f"{declared.path} names {declared.wanted}{said}.", 2, None if declared.agrees else "yellow")


def route_in_words(route: Route, answer: Findings) -> str:
    if route.kind == "release":
        keras = f" with Keras {route.keras}" if route.keras else ""
        said = f"Use TensorFlow {route.release}{keras}"
        said += (
            f". It is the best match, but {counted(route.by_hand, 'place')} would still fail."
            if route.by_hand
            else " in a separate environment, and leave the code unchanged."
        )
        return said + (
            "" if route.python else " It has no pip package for this platform: use a container for linux/amd64."
        )
    if route.kind == "compat":
        changes = (
            "; ".join(CHANGES[change] for change in route.changes) or "replace the old names with their equivalents"
        )
        edits = f" Add {route.flags} to make the edits, or --diff to see them." if route.flags else ""
        return f"Stay on {answer.version or route.release}: {changes}.{edits}"
    if not any(finding.line for finding in answer.findings):
        return "Build the model in code, and load only its weights from the file."
    by_fix = f" Add {route.flags} to make all of these changes." if route.flags and not route.by_hand else ""
    return (
        f"Update the code as listed below: {counted(route.mechanical, 'simple replacement')}, and "
        f"{counted(route.by_hand, 'change')} to write yourself.{by_fix}"
    )


def _show_route(screen: Screen, number: int, route: Route, answer: Findings) -> None:
    if number == 1:
        screen.heading("Choose one of these" if len(answer.routes) > 1 else "What to do")
    screen.flow([styled("name", f"{number}. {route.kind}".ljust(len(MARGIN)))], route_in_words(route, answer).split())
    if route.run:
        screen.line(MARGIN, "  ", styled("green", route.run))
        screen.line(
            MARGIN, styled("dim", "That makes the environment and starts the script. Or run these commands instead:")
        )
    for line in route.install:
        screen.line(MARGIN, "  ", styled("green", line))
    for sentence in remaining_in_words(route):
        screen.prose(sentence, len(MARGIN), "yellow")


def remaining_in_words(route: Route) -> Iterator[str]:
    for fails, lead in (
        (True, "With this option, you must still fix:"),
        (False, "With this option, the results still change because of"),
    ):
        if names := list(dict.fromkeys(finding.name for finding in route.remaining if finding.fails == fails)):
            more = f" and {len(names) - MAX_REMAINING} more" if len(names) > MAX_REMAINING else ""
            yield f"{lead} {', '.join(names[:MAX_REMAINING])}{more}."


def _show_fixed(screen: Screen, fixed: Fixed) -> None:
    for file in fixed.files:
        _show_file(screen, file, fixed.written)
    if fixed.files:
        done = "Edited" if fixed.written else "--fix would edit"
        screen.line()
        screen.line(styled("bold", f"{done} {counted(len(fixed.files), 'file')}, {EDITS[fixed.route or 'port']}."))
    elif fixed.left_alone:
        screen.line(styled("bold", "Nothing was edited." if fixed.written else "--fix would edit nothing."))
    else:
        screen.line(styled("bold", "There is no edit to make."))
    if fixed.to_install:
        screen.line("It runs once you install:  ", styled("green", pip_line(fixed.to_install)))
    by_reason = defaultdict(list)
    for path, reason in fixed.left_alone.items():
        by_reason[reason].append(path)
    for reason, paths in by_reason.items():
        more = f" and {len(paths) - MAX_REMAINING} more" if len(paths) > MAX_REMAINING else ""
        screen.line()
        screen.line(styled("yellow", "not changed: "), place(", ".join(paths[:MAX_REMAINING])), more)
        screen.prose(reason, 2)
    if fixed.remaining:
        title = REMAINING_TITLES[frozenset(one.fails for one in fixed.remaining)]
        screen.heading(f"{title} ({len(fixed.remaining):,})")
        _show_list(screen, fixed.remaining, None)
        lines = "Line numbers are from before the edits. " if fixed.files else ""
        screen.prose(f"{lines}To see which release runs the code unchanged, leave out --fix and --diff.", style="dim")


def _show_old_pins(screen: Screen, answer: Findings, fixed: Fixed) -> None:
    today = ".".join((answer.version or "").split(".")[:2])
    for declared in answer.declared if fixed.files else ():
        if declared.package == TENSORFLOW and today not in declared.releases:
            wanted = " and ".join([f"tensorflow=={today}.*", *fixed.requirements])
            screen.prose(
                f"{declared.path} still names {declared.wanted}. The edited code needs {wanted}.", style="yellow"
            )


def _show_file(screen: Screen, file: Edited, is_written: bool) -> None:
    """A pipe gets the very bytes that `git apply` needs."""
    if is_written:
        kept = NEW_FILE if file.is_new else f"(the original is {os.path.basename(file.original or '')})"
        screen.line(styled("green", "wrote "), place(file.path), styled("dim", f"   {kept}"))
    elif not screen.is_terminal and isinstance(screen.stream, TextIOWrapper):
        screen.stream.flush()
        screen.stream.buffer.write(file.patch.encode(errors="surrogateescape"))
    elif file.is_new:
        screen.line(styled("green", f"new file {file.path}, of {file.diff.count(chr(10)) - 3} lines"))
    else:
        show_unified(screen, file.diff)


def _show_list(screen: Screen, findings: list[Finding], most: int | None) -> None:
    groups: list[list[Finding]] = []
    for _, in_file in groupby(findings, key=lambda finding: finding.path):
        alike: dict[str, list[Finding]] = {}
        for finding in in_file:
            alike.setdefault(finding.message, []).append(finding)
        groups += alike.values()
    for first, *repeats in groups[:most]:
        _show(screen, first, repeats)
    if most and groups[most:]:
        screen.line(styled("dim", f"and {sum(map(len, groups[most:])):,} more: --all"))


def _where(finding: Finding | Limit) -> str:
    column = f":{finding.column}" if isinstance(finding, Finding) else ""
    return f":{f'cell {finding.cell}:' if finding.cell else ''}{finding.line}{column}" if finding.line else ""


def _show(screen: Screen, first: Finding, repeats: list[Finding]) -> None:
    colour = "red" if first.fails else "yellow"
    lead = [place(first.path + _where(first)), ": ", styled(colour, first.kind), ": "]
    if screen.is_terminal:
        screen.flow(lead, [*first.for_the_port.split(), styled("dim", f"[{first.rule}]")], indent=4)
    else:  # One line for each, for the tools that read linters.
        screen.line(*lead, f"{first.for_the_port} [{first.rule}]")
    if repeats:
        more = f" and {len(repeats) - MAX_REPEATS} more" if len(repeats) > MAX_REPEATS else ""
        screen.prose(f"also at {', '.join(_where(one)[1:] for one in repeats[:MAX_REPEATS])}{more}", 4, "dim")
