"""Whether small programs print after `check --fix` what they printed on their own release, judged by running them.

CASES is a JSON object. Each program has `release`, `files` and `prints` (its lines that start with RESULT), and may
have `keras` and `run` (its scripts, by default s.py). They run in the Python that runs this, with your rights.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

SAME, REFUSED, WRONG = "prints the same", "left unedited, with status 1 and a reason", "WRONG"
SECONDS = 180


def printed_in(folder: Path, case: dict[str, Any]) -> list[str]:
    lines = []
    for script in case.get("run", ["s.py"]):
        ran = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=SECONDS)
        lines += [line for line in ran.stdout.splitlines() if line.startswith("RESULT")]
        if ran.returncode:
            return [*lines, ran.stderr.strip().rpartition("\n")[2]]
    return lines


def outcome_of(case: dict[str, Any], flags: list[str], runs: dict[str, list[str]]) -> tuple[str, str]:
    """`runs` remembers what each edited form printed."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in case["files"].items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode())
        command = [sys.executable, "-m", "tfindex", "check", ".", "--fix", "--json", *flags]
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if not ended.stdout:
            return WRONG, ended.stderr[-400:]
        fixed = json.loads(ended.stdout)["fixed"]
        reasons = [*fixed["left_alone"].values(), *(finding["message"] for finding in fixed["remaining"])]
        if not fixed["files"] and ended.returncode == 1 and reasons:
            return REFUSED, " ".join(dict.fromkeys(reasons))
        form = json.dumps([(folder / path).read_text() for path in case["files"]])
        if form not in runs:
            runs[form] = printed_in(folder, case)
    if runs[form] == case["prints"]:
        return SAME, ""
    return WRONG, f"status {ended.returncode}, {runs[form]}, not {case['prints']}. {' '.join(reasons)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, metavar="CASES")
    parser.add_argument("--match", default="", metavar="REGEX", help="only the programs whose names match")
    parser.add_argument("--installed", default="2.21", metavar="RELEASE", help="programs of any other are old")
    parser.add_argument("--only-from", action="store_true", help="leave out the plain --fix")
    arguments = parser.parse_args()
    counts, runs = Counter[tuple[str, str]](), dict[str, list[str]]()
    for name, case in json.loads(arguments.cases.read_text(encoding="utf-8")).items():
        source = case["release"] + (f",keras-{case['keras']}" if "keras" in case else "")
        ways = {"--fix": []} | ({} if case["release"] == arguments.installed else {"--fix --from": ["--from", source]})
        if arguments.only_from:
            del ways["--fix"]
        for way, flags in ways.items() if re.search(arguments.match, name) else ():
            outcome, detail = outcome_of(case, flags, runs)
            counts[way, outcome] += 1
            if outcome != SAME:
                print(f"{name}, {way}: {outcome}: {detail}"[:700], flush=True)
    for (way, outcome), count in sorted(counts.items()):
        print(f"{way:<14} {outcome:<44} {count}")


if __name__ == "__main__":
    main()
