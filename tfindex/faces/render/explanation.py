"""Shows the answer to `explain`: your line, what is wrong, what to do, and last TensorFlow's line."""

from dataclasses import replace

from tfindex.asking.query.explain.answers import Cause, Explanation, Site
from tfindex.common.grades import Grade
from tfindex.faces.render.code import show_code
from tfindex.faces.render.screen import Screen, place, styled
from tfindex.faces.render.symbols import show_notes, show_suggestions

TITLES = {
    "exact": "{verb} at",
    "open": "likely {verb} at (this line has the message, but it may come from another place)",
    "similar": "likely {verb} at (the wording differs)",
    "other_op": "The same text is at (this op is not known to run that code)",
    "reworded": "likely {verb} at (the message is different in this version)",
    "file": "the log line points to this file, but this version does not have the message",
    "text": "some of its words are at",
    "line": "Passed on at (by the logged line alone; the text was not found)",
    "op": "Its text was not found. The op's own code is in",
}
TITLES_OF_A_LINK = {
    "exact": "{verb} in",
    "open": "likely {verb} in",
    "similar": "likely {verb} in (the wording differs)",
    "other_op": "The same text is in (this op is not known to run that code)",
    "file": "the log line points to this file",
    "line": "the log points to this line",
}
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
    if answer.causes:
        screen.prose(message, 2, "dim", most=0 if everything else 2)
    else:
        screen.prose(message, 2)  # All of it: it may say what to do.
        screen.prose(no_cause(answer), 2, "yellow")
    if len(answer.causes) > 1:
        screen.prose(answer.causes[0].grounds or "", 2, "yellow")
        for title, cause in zip(("Either", "Or"), answer.causes, strict=True):
            _show_one_of_some(screen, title, cause)
    elif answer.causes:
        _show_cause(screen, answer.causes[0])
    elif answer.if_tensorflows:
        for title, cause in zip(("If TensorFlow or Keras raised it", "Or"), answer.if_tensorflows, strict=False):
            _show_one_of_some(screen, title, cause)
    elif answer.to_settle:
        screen.heading("How to find the cause")
        screen.prose(answer.to_settle, 2)
    cures = [cause for cause in answer.causes if cause.cure]
    show_suggestions(screen, answer.suggestions)
    if cures and not everything:  # A weak guess at the place would only distract from the cure.
        answer = replace(
            answer, sites=[site for site in answer.sites if site.url or site.match not in ("file", "text")]
        )
    if answer.sites:
        _show_best(screen, answer.sites[0], in_full=everything or not cures, everything=everything)
    _show_foot(screen, answer, everything)


def no_cause(answer: Explanation) -> str:
    if answer.other_library:
        return f"This error is about {answer.other_library}, and not TensorFlow. tfindex has no advice on it."
    if answer.if_tensorflows:
        return f"tfindex does not know the cause. {answer.if_tensorflows[0].grounds}"
    if answer.found or answer.to_settle:
        return "tfindex does not know the cause."
    return "tfindex does not know this message. It may come from another library, or be built from pieces at run time."


def _show_cause(screen: Screen, cause: Cause) -> None:
    doubt = [styled("yellow", "Likely:")] if cause.certainty is Grade.LIKELY else []
    screen.flow(["  "], [*doubt, *cause.problem.split()])
    _show_details(screen, cause)
    if cause.grounds:
        screen.prose(" ".join(filter(None, [cause.grounds, cause.sign])), 2, "dim")
    if cause.cure:
        screen.heading("What to do")
        _show_fix(screen, cause)


def _show_one_of_some(screen: Screen, title: str, cause: Cause) -> None:
    screen.heading(title)
    screen.prose(cause.problem, 2)
    _show_details(screen, cause)
    if cause.sign:
        screen.prose(cause.sign, 2, "yellow")
    _show_fix(screen, cause)


def _show_details(screen: Screen, cause: Cause) -> None:
    for label, detail in cause.details.items():
        screen.flow([f"    {label}: "], detail.split())


def _show_fix(screen: Screen, cause: Cause) -> None:
    screen.prose(cause.cure or "", 2)
    for command in cause.commands:
        screen.line("    ", styled("green", command))


def _show_foot(screen: Screen, answer: Explanation, everything: bool) -> None:
    for site in answer.sites[1:] if everything or not any(site.certain for site in answer.sites) else ():
        screen.line(styled("dim", "  or at       "), place(site), styled("dim", _within(site)))
    if answer.logged_at and not any(site.url == str(answer.logged_at) for site in answer.sites):
        screen.line(styled("dim", "  logged at   "), place(answer.logged_at))
    if answer.ops and not answer.sites:
        screen.heading("In TensorFlow")
    for op in answer.ops:
        names = ", ".join(op.python if everything else op.python[:2]).split()
        screen.flow([styled("dim", "  op          "), styled("name", op.name), "   "], names, most=2)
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
        text = value.value[:MAX_VALUE_LENGTH] + "..." if len(value.value) > MAX_VALUE_LENGTH else value.value
        label = styled("dim", " " * 14 if position else "  where       ")
        screen.line(label, f"{value.expression} = ", styled("bold", text))
