"""Source code as HTML, with its names as links.

Pygments needs over a second for a generated file, and its tokens do not tell columns. One pattern for each language
does all that is needed here: comments, strings, numbers and names.
"""

import keyword
import re
from collections.abc import Callable
from html import escape
from itertools import accumulate

from markupsafe import Markup

from tfindex.asking.query.commands.files import File
from tfindex.faces.render.screen import counted
from tfindex.faces.web.addresses import of_definition, of_file, of_name, of_place

BLOCK_LINES = 200  # The browser lays out only the blocks in view. The style sheet knows their height.
NUMBER_OR_NAME = r"(?P<n>\b\d[\w.]*+)|(?P<name>[^\W\d]\w*+)"
TOKENS = {
    "python": re.compile(
        r"(?P<c>\#.*)"
        r'''|(?P<s>(?:\b[rRbBuU]{1,2})?(?:"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"""|\Z)|"(?:[^"\\\n]++|\\[\s\S])*+"?'''
        r"""|'''(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:'''|\Z)|'(?:[^'\\\n]++|\\[\s\S])*+'?))"""
        rf"|{NUMBER_OR_NAME}"
    ),
    "cpp": re.compile(
        r"(?P<c>//.*|/\*[\s\S]*?(?:\*/|\Z))"
        r"""|(?P<s>\bR"(?P<mark>\w{0,16})\([\s\S]*?(?:\)(?P=mark)"|\Z)|"(?:[^"\\\n]++|\\[\s\S])*+"?|'(?:\\.|[^'\\\n])')"""
        rf"|(?P<k>(?m:^)[ \t]*+\#[ \t]*+[a-z]++)|{NUMBER_OR_NAME}"
    ),
    "text": re.compile(r'(?P<s>"[^"\n]*+")'),
}
KEYWORDS = {
    "text": frozenset[str](),
    "python": frozenset(keyword.kwlist),
    "cpp": frozenset(
        """alignas auto bool break case catch char class const const_cast constexpr continue decltype default delete do
        double dynamic_cast else enum explicit extern false final float for friend goto if inline int long mutable
        namespace new noexcept nullptr operator override private protected public reinterpret_cast return short signed
        sizeof static static_assert static_cast struct switch template this throw true try typedef typename union
        unsigned using virtual void volatile while""".split()  # noqa: SIM905
    ),
}
NAME = re.compile(r"[^\W\d]\w*")
ONE_TOKEN = re.compile(r'<span class="([sc])">([^<]*)</span>')
Opening = Callable[[str], str | None]  # For a string literal: the tag that opens its link, if it has one.


def _lines(text: str, language: str, tags: dict[int, str], quoted: Opening) -> list[str]:
    """`tags` open the links, by where in the text their names start."""
    keywords, pieces, done = KEYWORDS[language], [], 0
    for token in TOKENS[language].finditer(text):
        kind, start, word = token.lastgroup, token.start(), token[0]
        if kind == "name":
            if start in tags:
                html = f"{tags[start]}{word}</a>"
            elif word in keywords:
                html = f'<span class="k">{word}</span>'
            else:
                continue
        elif kind == "s" and (opening := tags.get(start + 1) or quoted(word[1:-1])) and "\n" not in word:
            html = f'<span class="s">{opening}{escape(word, False)}</a></span>'
        else:
            inner = _within(word, start, tags) if kind == "s" and "{" in word else escape(word, False)
            html = "\n".join(line and f'<span class="{kind}">{line}</span>' for line in inner.split("\n"))
        pieces += [escape(text[done:start], False), html]
        done = token.end()
    return "".join([*pieces, escape(text[done:], False)]).split("\n")


def _within(string: str, start: int, tags: dict[int, str]) -> str:
    """An f-string holds names."""
    pieces, done = [], 0
    for name in NAME.finditer(string):
        if tag := tags.get(start + name.start()):
            pieces += [escape(string[done : name.start()], False), tag, name[0], "</a>"]
            done = name.end()
    return "".join([*pieces, escape(string[done:], False)])


def snippet(code: str, language: str) -> list[Markup]:
    return [Markup(line) for line in _lines(code, language, {}, lambda _: None)]


def linked(file: File) -> Markup:
    lines = file.lines or []
    starts = [0, *accumulate((len(text) + 1 for text in lines), initial=0)]
    tags = {
        starts[line] + column - 1: f'<a class="d" href="{escape(of_definition(name, file.path, line, column))}">'
        for (line, column), name in file.definitions.items()
        if line <= len(lines)
    }
    for line, column, path, to_line, certain in (link for link in file.links if link.line <= len(lines)):
        address = f"{'' if path == file.path else of_file(path)}#L{to_line}"
        tags[starts[line] + column - 1] = f'<a href="{address}">' if certain else f'<a class="u" href="{address}">'

    def quoted(content: str) -> str | None:
        if content in file.ops:
            return f'<a class="op{"" if file.ops[content] else " u"}" href="{of_name(content)}">'
        return f'<a href="{of_file(file.includes[content])}">' if content in file.includes else None

    marked = _lines("\n".join(lines), file.language, tags, quoted)
    for line, location in file.bindings.items():
        marked[line - 1] += f'<a class="chip" href="{of_place(location)}">C++</a>'
    for line, kernels in file.kernels.items():
        rows = "".join(
            f'<tr{" class=absent" if k.in_runtime == 0 else ""}><td><a href="{of_name(k.op)}">{escape(k.op)}</a>'
            f"<td>{escape(k.device)}<td>{escape(k.dtypes or 'any')}<td>{escape(k.class_name or '')}"
            f"<td>{'not in this installation' if k.in_runtime == 0 else ''}"
            for k in kernels
        )
        summary = counted(len(kernels), "kernel")
        marked[min(line, len(marked)) - 1] += f"<details><summary>{summary}</summary><table>{rows}</table></details>"
    rows_of_page = [_row(number, html) for number, html in enumerate(marked, 1)]
    blocks = ("".join(rows_of_page[start : start + BLOCK_LINES]) for start in range(0, len(marked), BLOCK_LINES))
    return Markup("".join(f'<div class="block">{block}</div>' for block in blocks))


def _row(number: int, html: str) -> str:
    """With as few elements as will do, since making them is most of the browser's time. Its style shows the number."""
    if whole := ONE_TOKEN.fullmatch(html):
        return f'<div id="L{number}" data-n="{number}" class="{whole[1]}">{whole[2]}</div>'
    return f'<div id="L{number}" data-n="{number}">{html or "<br>"}</div>'  # Without it, a copy loses the empty line.
