"""A token-level C macro expander."""

import re
from collections.abc import Mapping
from functools import cached_property

from tfindex.making.extract.cpp.facts import Directive

TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \\\n
      | ( R"(\w*)\(.*?\)\2" | \w+ | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*'
        | \#\# | :: | -> | && | \|\| | [<>=!]= | \S )""",
    re.VERBOSE | re.DOTALL,
)
# The busiest file of TensorFlow 2.21 makes a tenth of this, and nests a tenth as deep.
MAX_TOKENS_PER_FILE = 3_000_000
MAX_ARGUMENT_DEPTH = 100


class ExpansionLimitError(Exception):
    pass


class Located(str):
    """A token that remembers the macro definition it was written in."""

    path: str
    line: int


class _NoExpandToken(str):
    """A macro's name met inside its own expansion. C never expands such a token again."""


class _ExpansionEnd(str):
    """Stands on the work stack where a macro's expansion ends."""

    macro: str


def tokenize(text: str) -> list[str]:
    return [token for token, _ in TOKEN.findall(text) if token]


def spell(tokens: list[str]) -> str:
    """The tokens as a person would write them: `Op<Device, unsigned int>`."""
    spaced = " ".join(tokens)
    return re.sub(r"(?<=[^\w,]) | (?=\W)(?<!, )", "", spaced)


class Macro:
    def __init__(self, definition: Directive, path: str) -> None:
        self.definition = definition
        self.path = path
        self.takes_arguments = definition.parameters is not None
        parameters = definition.parameters or ()
        self.variadic = bool(parameters) and parameters[-1].endswith("...")
        self.positions = {name.removesuffix("...") or "__VA_ARGS__": i for i, name in enumerate(parameters)}
        self.end = _ExpansionEnd()
        self.end.macro = definition.name

    @cached_property
    def body(self) -> list[str]:
        text = self.definition.text
        if not re.search(r"\b(class|struct)\b", text):
            return tokenize(text)
        body: list[str] = []
        for found in TOKEN.finditer(text):
            if found[1]:
                token = Located(found[1])
                token.path, token.line = self.path, self.definition.line + text.count("\n", 0, found.start())
                body.append(token)
        return body

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.body)


class Expander:
    """Expands the macro calls of one file, within that file's allowance of tokens."""

    def __init__(self) -> None:
        self.allowance = MAX_TOKENS_PER_FILE
        self.macros: Mapping[str, Macro] = {}
        self.active: set[str] = set()

    def expand(self, tokens: list[str], macros: Mapping[str, Macro]) -> list[str]:
        self.macros, self.active = macros, set()
        return self._rescan(tokens, 0)

    def _rescan(self, tokens: list[str], depth: int) -> list[str]:
        macros, active = self.macros, self.active
        if macros.keys().isdisjoint(tokens):
            return tokens
        if depth > MAX_ARGUMENT_DEPTH:
            raise ExpansionLimitError(f"macro calls nest more than {MAX_ARGUMENT_DEPTH} deep")
        done: list[str] = []
        pending = tokens[::-1]
        while pending:
            token = pending.pop()
            if token not in macros or type(token) is _NoExpandToken:
                if type(token) is _ExpansionEnd:
                    active.discard(token.macro)
                else:
                    done.append(token)
            elif token in active:
                done.append(_NoExpandToken(token))
            else:
                macro = macros[token]
                arguments = self._take_arguments(pending, macro) if macro.takes_arguments else []
                if arguments is None:
                    done.append(token)
                    continue
                replacement = self._substitute(macro, arguments, depth)
                active.add(token)
                pending.append(macro.end)
                pending += reversed(replacement)
        return done

    def _spend(self, tokens: int) -> None:
        self.allowance -= tokens
        if self.allowance < 0:
            raise ExpansionLimitError(f"macros expand to more than {MAX_TOKENS_PER_FILE:,} tokens")

    def _take_arguments(self, pending: list[str], macro: Macro) -> list[list[str]] | None:
        """Takes `(a, b)` off the stack. If no complete list follows, leaves the stack as it is."""
        arguments: list[list[str]] = [[]]
        ended, depth, count = [], 0, len(macro.positions)
        for position in range(len(pending) - 1, -1, -1):
            token = pending[position]
            if type(token) is _ExpansionEnd:
                ended.append(token.macro)
                continue
            if not depth and token != "(":
                return None
            if token == "(":
                depth += 1
                if depth == 1:
                    continue
            elif token == ")":
                depth -= 1
                if not depth:
                    del pending[position:]
                    self.active.difference_update(ended)
                    return arguments + [[] for _ in range(count - len(arguments))]
            elif token == "," and depth == 1 and not (macro.variadic and len(arguments) == count):
                arguments.append([])
                continue
            arguments[-1].append(_NoExpandToken(token) if token in self.active and token not in ended else token)
        self._spend(len(pending))
        return None

    def _substitute(self, macro: Macro, arguments: list[list[str]], depth: int) -> list[str]:
        body, positions = macro.body, macro.positions
        expanded: dict[int, list[str]] = {}
        result: list[str] = []
        left_is_empty = False
        self._spend(len(body) + 1)
        for index, token in enumerate(body):
            before = body[index - 1] if index else ""
            if token == "##" or (token == "#" and macro.takes_arguments):
                continue
            position = positions.get(token)
            if position is None:
                if before != "##":
                    result.append(token)
                    left_is_empty = False
                    continue
                value = [token]
            elif before == "#":
                value = ['"' + spell(arguments[position]).replace("\\", "\\\\").replace('"', '\\"') + '"']
            elif before == "##" or body[index + 1 : index + 2] == ["##"]:
                value = arguments[position]
            else:
                if position not in expanded:
                    expanded[position] = self._rescan(arguments[position], depth + 1)
                value = expanded[position]
            self._spend(len(value))
            if before != "##" or left_is_empty or not result:
                result += value
                left_is_empty = not value
            elif result[-1] == "," and macro.variadic:  # GNU's `, ## __VA_ARGS__`.
                result[-1:] = [",", *value] if value else []
            elif value:
                self._spend(len(result[-1]))
                result[-1:] = [*tokenize(result[-1] + value[0]), *value[1:]]
        return result
