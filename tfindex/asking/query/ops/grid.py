"""The verdicts for every device and dtype: an op's, and those of the function that runs it."""

from dataclasses import dataclass

from tfindex.asking.query.answers import Support
from tfindex.asking.query.names.resolve import resolve
from tfindex.asking.query.ops.kernels import MAIN_DEVICES, Kernels
from tfindex.asking.query.ops.support import support_of
from tfindex.asking.query.ops.verdicts import verdict_on
from tfindex.asking.query.reader import Reader
from tfindex.common.dtypes import display_order

Rows = dict[str, list[Support]]  # For each device, a verdict for each of the grid's dtypes.


@dataclass
class Grid:
    attr: str | None  # The one whose dtypes these are.
    dtypes: list[str]  # Empty if neither the op nor its kernels name any.
    of_op: Rows  # A row in which all is unknown is left out, here and in the next.
    of_function: Rows | None  # None where the op speaks for the name in every cell.
    unknown_devices: list[str]  # Where the lack of a kernel says nothing.


def grid_of(reader: Reader, op: str, name: str) -> Grid:
    """`name` is the one that led to the op."""
    kernels = Kernels(reader, op)
    named = kernels.allowed or [t for kernel in kernels.usable for t in kernel.constraints.get(kernels.attr or "", ())]
    dtypes = sorted(set(named), key=display_order)
    of_op = {device: [support_of(kernels, device, dtype) for dtype in dtypes] for device in MAIN_DEVICES}
    of_function = None
    if entry := resolve(reader, name)[0].entry:
        of_function = {
            device: [verdict_on(reader, op, entry, device, dtype).support for dtype in dtypes]
            for device in MAIN_DEVICES
        }
    return Grid(
        attr=kernels.attr,
        dtypes=dtypes,
        of_op=_telling(of_op),
        of_function=None if of_function in (None, of_op) else _telling(of_function or {}),
        unknown_devices=[device for device in MAIN_DEVICES if kernels.is_unknown(device)],
    )


def _telling(rows: Rows) -> Rows:
    return {device: row for device, row in rows.items() if any(verdict.supported is not None for verdict in row)}
