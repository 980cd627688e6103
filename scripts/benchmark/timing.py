"""Times whole processes, and reports each figure beside its baseline and its target."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL

import psutil

TFINDEX = str(Path(sys.executable).with_name("tfindex"))


def seconds(command):
    start = time.perf_counter()
    status = subprocess.run(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, check=False).returncode
    if status > 1:
        sys.exit(f"{command} failed")
    return time.perf_counter() - start


def medians(commands, runs):
    """In turns, so that a busy moment slows all of them alike."""
    rounds = [[seconds(command) for command in commands.values()] for _ in range(runs)]
    return dict(zip(commands, map(statistics.median, zip(*rounds, strict=True)), strict=True))


def report(title, value, baseline=None, target=None, unit="ms"):
    shown = f"{value * (1000 if unit == 'ms' else 1):,.1f} {unit}"
    ratio = f"{value / baseline:.2f} times" if baseline else ""
    measured = value / baseline if baseline else value * (1000 if unit == "ms" else 1)
    verdict = f"target {round(target, 2):g}: {'met' if measured <= target else 'MISSED'}" if target else ""
    print(f"{title:<58} {shown:>12} {ratio:>13}   {verdict}", flush=True)


def build(*arguments, tfindex=TFINDEX):
    """Wall time, and the peak of the memory of all its processes in MB."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([tfindex, "build", *arguments], stdout=DEVNULL, stderr=DEVNULL)
    while True:
        try:
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            status = process.wait(0.2)
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            continue
        if status:
            sys.exit(f"build {arguments} failed")
        return time.perf_counter() - start, peak / 1e6


def call_seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
