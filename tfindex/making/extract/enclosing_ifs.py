"""The `if`s around a statement, in either language."""

from typing import Generic, NamedTuple, TypeVar

from tfindex.making.extract.facts import MAX_TESTS

Test = TypeVar("Test")


class EnclosingIf(NamedTuple, Generic[Test]):
    """The `if` that a statement stands under, as a linked list to the outermost."""

    test: Test | None  # None in an `else`, a loop, a `switch` or an `except`.
    passed: "EnclosingIf[Test] | None"  # The earlier branch of the same chain of `if`s.
    outer: "EnclosingIf[Test] | None"

    def earlier_tests(self) -> list[Test]:
        """Of the branches above this one, in their order. A long chain is cut."""
        tests: list[Test] = []
        passed = self.passed
        while passed and passed.test and len(tests) < 4 * MAX_TESTS:
            tests.append(passed.test)
            passed = passed.passed
        return tests[::-1]
