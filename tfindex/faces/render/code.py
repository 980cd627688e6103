"""Source code, highlighted when the screen has colour."""

from collections.abc import Sequence

from tfindex.faces.render.screen import Screen, escape_control_chars, styled

DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


def highlighted(screen: Screen, code: str, language: str) -> list[str]:
    code = escape_control_chars(code)
    if screen.colour:
        from pygments import highlight
        from pygments.formatters.terminal import TerminalFormatter
        from pygments.lexers import get_lexer_by_name

        lexer = get_lexer_by_name(language, stripnl=False)
        return highlight(code + "\n", lexer, TerminalFormatter()).split("\n")[: code.count("\n") + 1]
    return code.split("\n")


def show_unified(screen: Screen, diff: str) -> None:
    for line in diff.split("\n")[: -1 if diff.endswith("\n") or not diff else None]:
        screen.write(screen.paint(styled(DIFF_STYLES[line[0]], line) if line[:1] in DIFF_STYLES else line) + "\n")


def show_code(
    screen: Screen, code: str, language: str, first_line: int, marked: int | None = None, folds: Sequence[range] = ()
) -> None:
    lines = highlighted(screen, code, language)
    digits = len(str(first_line + len(lines)))
    for number, line in enumerate(lines, first_line):
        if fold := next((fold for fold in folds if number in fold), None):
            if number == fold.start:
                screen.line(styled("dim", f" {'':>{digits}}  ... {len(fold)} more lines of docstring: --all"))
            continue
        mark = screen.paint(styled("red", ">" if number == marked else " ")) if marked else ""
        screen.write(f"{mark} {screen.paint(styled('dim', f'{number:>{digits}}'))}  {line}".rstrip() + "\n")
