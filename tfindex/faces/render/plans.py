"""Shows the plan of `run`."""

from tfindex.asking.check.plan.answers import Plan
from tfindex.faces.render.screen import Screen, styled

LABEL_WIDTH, MAX_STILL_FAILING = 12, 4


def show_choice(screen: Screen, plan: Plan) -> None:
    def row(label: str, words: list[str], about: str | None = None) -> None:
        screen.flow([styled("dim", f"  {label:<{LABEL_WIDTH}}")], words)
        for reason in (reason for reason in plan.reasons if reason.about == about):
            screen.prose(reason.text, LABEL_WIDTH + 2, "dim")

    screen.line(styled("bold", "Plan for the project in "), styled("place", plan.folder))
    with_keras = ["with", "Keras", styled("name", plan.keras)] if plan.keras else []
    row("TensorFlow", [styled("name", plan.release), *with_keras], "tensorflow")
    row("Python", [styled("name", plan.python[0])], "python")
    row("date", [styled("name", plan.date)], "date")
    row("packages", plan.packages)
    for name, value in plan.environment.items():
        row(name, [value])
    if plan.unknown_imports:
        names = ", ".join(plan.unknown_imports)
        text = f"No package is known for {names}. If the packages above do not provide it, add --with PACKAGE."
        row("imports", [styled("yellow", word) for word in text.split()])
    if plan.still_failing:
        names = ", ".join(plan.still_failing[:MAX_STILL_FAILING]) + (
            " and more" if plan.still_failing[MAX_STILL_FAILING:] else ""
        )
        text = f"This release does not support {names}. The script fails if it reaches such a line."
        row("warning", [styled("yellow", word) for word in text.split()])


def show_plan(screen: Screen, plan: Plan) -> None:
    show_choice(screen, plan)
    screen.heading("Or run these commands instead")
    for line in plan.commands:
        screen.line("  ", styled("green", line))
