"""Proves the rules of `explain`: each program must get its own rule's advice, and its twin the right result.

python scripts/proofs [--db INDEX] [--installed] [--work FOLDER] [--show] [TOPIC or RULE]...
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing
from pathlib import Path
from subprocess import TimeoutExpired
from tempfile import TemporaryDirectory

from proving import Ran, Runner, fault_of, setups_of
from setups import SetupError

import tfindex
from tfindex.asking.query.explain.advice.rules import Proof, rules

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help="topics or rules; all by default")
parser.add_argument("--db")
parser.add_argument("--installed", action="store_true", help="only the proofs that need no other release or package")
parser.add_argument("--work", type=Path, help="a folder in which what the programs gave is kept")
parser.add_argument("--jobs", type=int, default=1)
parser.add_argument("--show", action="store_true", help="print the end of each log, and the advice")


def run_all(proofs: list[Proof], work: Path) -> dict[Proof, tuple[Ran, Ran] | str]:
    """For each, what its two programs gave, or why they could not be run."""
    results: dict[Proof, tuple[Ran, Ran] | str] = {}
    with closing(Runner(work)) as runner:
        for proof in proofs:
            try:
                results[proof] = runner.run_twins(proof)
            except (SetupError, AssertionError, TimeoutExpired) as error:
                results[proof] = str(error)
    return results


def main(options: argparse.Namespace, work: Path) -> int:
    chosen = [rule for rule in rules().values() if not options.names or {rule.name, rule.topic} & set(options.names)]
    pairs = [(rule, proof) for rule in chosen for proof in rule.proofs if not (options.installed and setups_of(proof))]
    proofs = sorted({proof for _, proof in pairs}, key=lambda proof: (setups_of(proof), proof.program))
    results, faults = {}, []
    with ThreadPoolExecutor(options.jobs) as pool:
        for part in pool.map(lambda job: run_all(proofs[job :: options.jobs], work), range(options.jobs)):
            results |= part
    cited = [rule for rule in chosen if rule.example]
    with tfindex.open_index(options.db) as index:
        for rule, proof in pairs:
            result = results[proof]
            if fault := result if isinstance(result, str) else fault_of(index, rule, *result):
                faults.append(f"{rule.name} ({proof.on or 'installed'}): {fault}")
            elif options.show:
                with chdir(result[0].folder):
                    print(f"{rule.name}:", result[0].log[-500:], *index.explain(result[0].log).causes, sep="\n")
        for rule in cited:
            if rule.name not in (winners := [cause.rule for cause in index.explain(rule.example).causes]):
                faults.append(f"{rule.name}: `explain` chooses {winners or 'no rule'} for its example")
    for fault in faults:
        print(f"FAULT {fault}\n")
    print(f"{len(pairs)} proofs and {len(cited)} cited examples of {len(chosen)} rules: {len(faults)} faults")
    return 1 if faults or not chosen else 0


if __name__ == "__main__":
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        sys.exit(main(given, (given.work or Path(scratch)).resolve()))
