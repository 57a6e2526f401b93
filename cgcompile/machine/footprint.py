"""The RAM and flash that an image takes on its target.

Data is counted exactly. Code and stack depend on the C compiler: the costs of stack below lie above every frame that
gcc was seen to make, and benchmarks/footprint.py checks them.
"""

from dataclasses import dataclass

from cgcompile.c.selftest import CASES
from cgcompile.machine.code_size import code_bytes
from cgcompile.machine.image import Image
from cgcompile.machine.layouts import struct_bytes
from cgcompile.machine.readings import converters
from cgcompile.machine.specialise import shared_addresses


@dataclass(frozen=True)
class Costs:
    """Bytes of stack on one kind of processor."""

    frames: int  # the entry function, the walker or a kernel, and the helpers below that, without their arrays
    long_cells: int  # what eight-byte arithmetic adds to those
    wrapper: int  # each further function on the way down
    search: int  # what branch and bound takes in place of the walker's arrays


COSTS = {
    "host": Costs(1024, 0, 128, 840),
    "cortex-m0": Costs(280, 88, 64, 340),
    "cortex-m3": Costs(272, 40, 64, 360),
    "cortex-m4f": Costs(272, 40, 64, 360),
    "cortex-m7": Costs(272, 40, 64, 360),
    "rv32": Costs(368, 16, 64, 260),
    "atmega328p": Costs(180, 90, 32, 220),
    "atmega2560": Costs(204, 66, 32, 220),
}


@dataclass(frozen=True)
class Footprint:
    """Bytes on the target."""

    cell_bytes: int  # of the widest cells in the workspace
    cells: int  # the part of the workspace that the queries share
    workspace: int
    interface: int  # evidence and the largest result
    stack: int
    flash: dict[str, int]  # by what it holds

    @property
    def ram_bytes(self) -> int:
        """All that one call needs."""
        return self.workspace + self.interface + self.stack

    @property
    def flash_bytes(self) -> int:
        """All constants and code."""
        return sum(self.flash.values())


def _stack(image: Image, interface: int, pointer: int) -> int:
    """The deepest chain of frames. `pointer` is the size of a pointer into flash."""
    job, number = image.program.job, image.number
    costs, word = COSTS[job.target.name], job.target.pointer_bytes
    cell = number.fastest.cell_bytes
    walker = (image.nest + 1) * pointer + image.spans * 5 * word
    local = cell * max((function.values for function in image.functions), default=0)
    shared = max((shared_addresses(stage) for routine in image.routines for stage in routine.stages), default=0)
    held = word * (shared + 4 * image.nest) * bool(image.functions)  # by a pass, across its calls
    wrappers = (
        (bool(image.wide) or any(len(routine.stages) > 1 for routine in image.routines))
        + bool(job.soft or job.transition)  # these make a frame about twice as large
        + ("mpe" in job.queries)
        + 2 * job.options.self_test
    )
    frames = costs.frames + costs.long_cells * ((cell > 4) + (cell > 8)) + costs.wrapper * wrappers
    return frames + held + max(walker, local, costs.search * bool(image.search)) + interface * job.options.self_test


def footprint(image: Image) -> Footprint:
    """What `image` takes."""
    job, number, signature = image.program.job, image.number, image.signature
    target, widths = job.target, image.widths
    entry, state, word = number.bytes, signature.state_bytes, target.pointer_bytes
    pointer = 3 if target.name == "atmega2560" else word

    def struct(*members: tuple[int, int]) -> int:
        return struct_bytes(target, *members)

    cells = max(image.plain_cells * entry, image.wide_cells * image.wide_cell[1])
    alignment = max(entry if image.plain_cells else 1, image.wide_cell[0] if image.wide_cells else 1)
    if image.search:
        alignment, cells = map(max, (alignment, cells), image.search.memory)
    workspace = struct(
        (alignment, cells + -cells % (1 if target.family == "avr" else alignment)), (state, image.registers * state)
    )

    nodes = image.nodes
    node = struct((pointer, 5 * pointer), (widths["index"], 4 * widths["index"]), (1, 3))
    axis = struct((widths["slot"], widths["slot"]), (state, state), (widths["stride"], 3 * widths["stride"]))
    table = struct((pointer, (1, 2, 4)[image.packing] * pointer), (1, (0, 1, 5)[image.packing]))
    descriptors, origins = image.descriptors
    descriptor = struct((widths["place"], 2 * widths["place"]), (state, 2 * state), (1, 1))

    interface = signature.evidence_bytes + max(map(signature.result_bytes, job.queries))
    search_structs = image.search.struct_bytes if image.search else 0
    bounds = entry * sum(len(converter.bounds) for converter in converters(signature))
    test_codes = CASES * state * len(job.inputs) * job.options.self_test
    code = code_bytes(image)
    specialised = code["chunks"] + code["kernels"] + code["passes"] if image.functions else 0
    return Footprint(
        cell_bytes=image.wide_cell[1] if image.wide_cells else entry,
        cells=cells,
        workspace=workspace,
        interface=interface,
        stack=_stack(image, interface, pointer),
        flash={
            "tables": image.context.arrays.bytes + table * len(nodes.tables),
            "node structs": node * len(nodes.nodes) + axis * len(nodes.axes) + search_structs,
            "variables": descriptor * len(descriptors) + state * len(origins) + bounds + test_codes,
            "specialised code": specialised,
            "runtime": sum(code.values()) - specialised,
        },
    )
