"""Starts the script. Where it can, this process becomes the script's, which so has its streams, signals and status."""

import json
import os
import signal
import sys

from tfindex.asking.run.request import Ready, RunRequest
from tfindex.asking.trace.waiting import run_to_its_end
from tfindex.common.cache.environments import HOOK_VARIABLE
from tfindex.making.locate.child import environment_for

# It runs in the environment's Python, which may be 2.7, as that starts. After an error that nothing caught, it hands
# the traceback to a new tfindex. It imports nothing before that, and leaves `sys.excepthook` to the script.
HOOK = """
import atexit, os, sys
process, variables, folder = os.getpid(), dict(os.environ, PYTHONPATH={python_path}), os.getcwd()
def explain():
    if os.getpid() != process or not isinstance(getattr(sys, "last_value", None), Exception):
        return
    if getattr(sys, "last_traceback", None) is None or sys.last_traceback.tb_frame.f_back is not None:
        return  # pytest and IPython leave there the errors that they have caught.
    try:
        import json, subprocess, traceback
        text = "".join(traceback.format_exception(sys.last_type, sys.last_value, sys.last_traceback))
        sys.stdout.flush()
        child = subprocess.Popen(json.loads({command}), stdin=subprocess.PIPE, stdout=2, env=variables, cwd=folder)
        child.communicate(text if isinstance(text, bytes) else text.encode("utf-8", "replace"))
    except BaseException:
        pass
atexit.register(explain)
"""
# Python ignores these, and a process that it becomes would inherit that.
IGNORED_BY_PYTHON = ("SIGPIPE", "SIGXFSZ")
MAX_REPEATED = 2000  # Characters of arguments in an advised command. They travel in a variable, which has a limit.


def start(request: RunRequest, ready: Ready, explainer: str) -> int:
    """`explainer` is the module that explains a failure. It gets the request and what was ready, as JSON."""
    command, variables = [ready.environment.interpreter, *request.for_python], _variables(ready)
    if len(json.dumps(request.arguments)) > MAX_REPEATED:
        request = request._replace(arguments=["ARGUMENTS"])
    explaining = [sys.executable, "-P", "-m", explainer, json.dumps([request, ready])]
    python_path = ascii(os.environ.get("PYTHONPATH", ""))
    variables[HOOK_VARIABLE] = HOOK.format(command=ascii(json.dumps(explaining)), python_path=python_path)
    if sys.platform == "win32":
        return run_to_its_end(command, variables, None)
    sys.stdout.flush()
    sys.stderr.flush()
    for name in IGNORED_BY_PYTHON:
        signal.signal(signal.Signals[name], signal.SIG_DFL)
    return os.execve(command[0], command, variables)


def _variables(ready: Ready) -> dict[str, str]:
    """As if the environment were activated. Python writes no `__pycache__` into the project."""
    environment = ready.environment
    variables = environment_for(environment.base)
    variables.pop("PYTHONHOME", None)
    for name, value in {"PATH": os.path.dirname(environment.interpreter), **ready.variables}.items():
        variables[name] = os.pathsep.join(filter(None, [value, variables.get(name)]))
    if sys.platform == "linux" and not (variables.get("DISPLAY") or variables.get("WAYLAND_DISPLAY")):
        variables.setdefault("MPLBACKEND", "Agg")  # Before 3.0, Matplotlib fails with no screen.
    return variables | {"VIRTUAL_ENV": environment.folder, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONNOUSERSITE": "1"}
