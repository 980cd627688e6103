"""Shows the answer to `explain`: your line, what is wrong, what to do, and last TensorFlow's line."""

from dataclasses import replace

from tfindex.asking.query.explain.answers import Cause, Explanation, Site
from tfindex.faces.render.code import show_code
from tfindex.faces.render.screen import Screen, place, styled
from tfindex.faces.render.symbols import show_notes, show_suggestions

TITLES = {
    "exact": "{verb} at",
    "open": "likely {verb} at (the text is there, but the paste does not prove the place)",
    "similar": "likely {verb} at (the wording differs)",
    "other_op": "The same text is at (this op is not known to lead there)",
    "reworded": "likely {verb} at (this version words it differently)",
    "file": "the line names this file, in which this version has no such text",
    "text": "some of its words stand at",
    "line": "Passed on at (by the logged line alone; the text was not found)",
    "op": "Its text was not found. The op's own code is in",
}
TITLES_OF_A_LINK = {
    "exact": "{verb} in",
    "open": "likely {verb} in",
    "similar": "likely {verb} in (the wording differs)",
    "other_op": "The same text is in (this op is not known to lead there)",
    "file": "the line names this file",
    "line": "the log names this line",
}
NO_MATCH = "No check matches. The message may come from another library or version, or be put together at run time."
MAX_VALUES, MAX_VALUE_LENGTH = 8, 100


def show_explanation(screen: Screen, answer: Explanation, everything: bool = False) -> None:
    if yours := answer.your_code:
        screen.line(styled("bold", "Your code  "), place(f"{yours.path}:{yours.line}"))
        if yours.code:
            screen.line("    ", yours.code)
        screen.line()
    screen.line(styled("bold", "What is wrong"))
    is_bare = answer.exception and " " not in answer.message  # As the key of a KeyError is.
    message = f"{answer.exception}: {answer.message}" if is_bare else answer.message
    is_reworded = any(cause.problem for cause in answer.causes)
    screen.prose(message, 2, "dim" if is_reworded else None, most=0 if everything else 2 if is_reworded else 3)
    for cause in answer.causes:
        _show_problem(screen, cause)
    if not answer.found:
        screen.prose(NO_MATCH, 2, "yellow")
    if cures := [cause for cause in answer.causes if cause.cure]:
        screen.heading("What to do")
    for cause in cures:
        doubt = [styled("yellow", "Likely:")] if cause.certainty == "likely" else []
        screen.flow(["  "], [*doubt, *(cause.cure or "").split()])
        for command in cause.commands:
            screen.line("    ", styled("green", command))
    show_suggestions(screen, answer.suggestions)
    if cures and not everything:  # A weak guess at the place would only distract from the cure.
        answer = replace(
            answer, sites=[site for site in answer.sites if site.url or site.match not in ("file", "text")]
        )
    if answer.sites:
        _show_best(screen, answer.sites[0], in_full=everything or not cures, everything=everything)
    _show_foot(screen, answer, everything)


def _show_problem(screen: Screen, cause: Cause) -> None:
    if cause.problem:
        screen.prose(cause.problem, 2)
    for label, detail in cause.details.items():
        screen.flow([f"    {label}: "], detail.split())


def _show_foot(screen: Screen, answer: Explanation, everything: bool) -> None:
    if answer.logged_at and not any(site.url == str(answer.logged_at) for site in answer.sites):
        screen.line(styled("dim", "  logged at   "), place(answer.logged_at))
    if answer.ops and not answer.sites:
        screen.heading("In TensorFlow")
    for op in answer.ops:
        names = ", ".join(op.python if everything else op.python[:2]).split()
        screen.flow([styled("dim", "  op          "), styled("name", op.name), "   "], names, most=2)
    for site in answer.sites[1:] if everything or not any(site.certain for site in answer.sites) else ():
        screen.line(styled("dim", "  or at       "), place(site), styled("dim", _within(site)))
    if answer.notes:
        screen.line()
        show_notes(screen, answer.notes)


def title_of(site: Site) -> str:
    kind = "open" if site.match == "exact" and not site.certain else site.match
    titles = TITLES | TITLES_OF_A_LINK if site.url else TITLES
    title = titles[kind].format(verb="logged" if site.is_log_line else "raised")
    return title[0].upper() + title[1:]


def _within(site: Site) -> str:
    separator = "::" if "::" in site.function else "."
    return site.function and "  in " + separator.join(site.function.removeprefix("tensorflow::").split(separator)[-2:])


def _show_best(screen: Screen, site: Site, in_full: bool, everything: bool) -> None:
    screen.heading(title_of(site))
    screen.line("  ", place(site), styled("dim", _within(site)))
    if site.code and site.line and in_full:
        lines = site.code.split("\n")
        skipped = 0 if everything else site.line - site.first_line
        language = "python" if site.path.endswith(".py") else "cpp"
        show_code(
            screen,
            "\n".join(lines[skipped:][: None if everything else 5]),
            language,
            site.first_line + skipped,
            site.line,
        )
    if not everything:
        return
    if site.condition and not site.is_log_line and site.condition != "false":
        screen.flow([styled("dim", "  requires    ")], site.condition.split(), most=3)
        if site.only_when:
            screen.flow([styled("dim", "  only when   ")], site.only_when.split(), most=2)
    for position, value in enumerate(site.values[:MAX_VALUES]):
        text = value.value[:MAX_VALUE_LENGTH] + "..." * (len(value.value) > MAX_VALUE_LENGTH)
        label = styled("dim", " " * 14 if position else "  where       ")
        screen.line(label, f"{value.expression} = ", styled("bold", text))
