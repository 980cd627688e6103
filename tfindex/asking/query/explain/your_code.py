"""Finds the user's own line in a paste."""

import re

from tfindex.asking.query.explain.answers import YourCode
from tfindex.asking.query.explain.frames import MAX_LINE, TracebackFrame, frame_of, frames_in
from tfindex.asking.query.explain.paste import Error
from tfindex.asking.query.explain.this_machine import line_in_this_project

DEFINED_AT = re.compile(r"\(defined at (?P<path>[^()\n]{1,500}?):(?P<line>\d{1,9})\)")
WARNING = re.compile(
    rf"(?m)^(?:WARNING:tensorflow:From )?(?P<path>\S[^\n]{{0,{MAX_LINE}}}?\.py):(?P<line>\d{{1,9}}): [^\n]*"
    r"(?:\n  (?P<code>\S[^\n]*))?"
)
# What follows these tells where some other thing was made, and not where it went wrong.
ASIDE = re.compile(r"was defined here:|Input Source operations connected|It was originally created here")


def your_code(error: Error) -> YourCode | None:
    """The innermost frame of the user's. TensorFlow puts the frames that made an op after those that ran it."""
    text = ASIDE.split(error.traceback)[0]
    frames = _the_users(frames_in(text) or error.frames)
    if "Original stack trace" not in text and "Caused by op" not in text:
        frames += _the_users([frame_of(found) for found in DEFINED_AT.finditer(text)])[:1]
    frames = frames or _the_users([frame_of(found) for found in WARNING.finditer(text)])
    if not frames:
        return None
    last = frames[-1]
    quoting = [one for one in frames if one.line == last.line and one.path.endswith(last.path.lstrip("/")) and one.code]
    found = quoting[-1] if quoting else last
    line = found.line or 0
    return YourCode(found.written, line, found.code or line_in_this_project(found.written, line))


def _the_users(frames: list[TracebackFrame]) -> list[TracebackFrame]:
    return [frame for frame in frames if frame.is_the_users and frame.line is not None]
