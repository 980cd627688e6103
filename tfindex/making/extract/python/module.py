"""Reads one Python file into its facts."""

from tree_sitter import Node, Parser

from tfindex.making.extract.facts import normalised
from tfindex.making.extract.python import syntax
from tfindex.making.extract.python.bodies import Body
from tfindex.making.extract.python.declarations import DeclarationCollector
from tfindex.making.extract.python.expressions import PYTHON, PythonSource
from tfindex.making.extract.python.facts import MODULE, Definition, PythonFacts
from tfindex.making.extract.python.generated import is_generated, without_function_bodies


def extract_python(data: bytes, is_users: bool = False) -> PythonFacts:
    """The user's code, which `check` reads, gets finer steps and no definitions of its constants."""
    original = PythonSource(normalised(data), is_users)
    generated = not is_users and is_generated(original.data)
    source = PythonSource(without_function_bodies(original.data)) if generated else original
    root = Parser(PYTHON).parse(source.data).root_node
    declarations = DeclarationCollector(original, source, generated)
    facts = declarations.facts
    last_line = original.data.rstrip().count(b"\n") + 1
    facts.definitions.append(Definition("module", "", "", -1, 1, last_line, doc=syntax.docstring(root)))
    if root.has_error:
        facts.problem = "has syntax errors; the rest of it is indexed"
        facts.first_error = source.place(_first_error(root).start_byte)
    body = Body(source, declarations, MODULE, None)
    body.declares = not is_users
    try:
        body.block(root)
    except RecursionError:
        facts.problem = "is nested too deeply; only its beginning is indexed"
    return facts


def _first_error(node: Node) -> Node:
    while not node.is_error and (child := next((c for c in node.children if c.has_error), None)):
        node = child
    return node
