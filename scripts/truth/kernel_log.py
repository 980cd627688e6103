"""Runs a script's cases in child processes and cuts TensorFlow's kernel log into one part for each case."""

import json
import os
import re
import subprocess
import sys


def mark(text):
    os.write(2, f"\n@@ {text}\n".encode())


def logs(script, cases, setting):
    """Each case's part of the log. A child that dies is followed by one that starts at the next case."""
    env = dict(os.environ, TF_ENABLE_ONEDNN_OPTS=setting, TF_CPP_VMODULE="op_kernel=1", TF_CPP_MIN_LOG_LEVEL="0")
    parts = []
    while len(parts) < len(cases):
        command = [sys.executable, script, "--child", str(len(parts))]
        log = subprocess.run(command, env=env, stderr=subprocess.PIPE).stderr.decode(errors="replace")
        if "\n@@ begin\n" not in log:
            sys.exit(log)
        parts += log.split("\n@@ begin\n")[1:]
    return parts


def place(log, paste):
    """Of the first check that the log names with this error's message."""
    for file, line, message in re.findall(r"OP_REQUIRES failed at (\S+):(\d+) : [A-Z_]+: (.*)", log):
        if message.strip() in paste:
            return {"file": file, "line": int(line)}
    return {"file": None, "line": None}


def main(run_cases, findings):
    """As a child, run the cases from a number on. Otherwise write the findings with oneDNN on and off."""
    if sys.argv[1] == "--child":
        run_cases(int(sys.argv[2]))
    else:
        with open(sys.argv[1], "w") as output:
            json.dump({setting: findings(setting) for setting in "10"}, output)
