"""Building a model for a chip, and running the harness on its emulator."""

from pathlib import Path

from cgcompile.api import Model
from cgcompile.c.render import packaged, render
from cgcompile.host import toolchain
from cgcompile.host.library import write_files
from cgcompile.model.errors import BudgetError, ToolError
from cgcompile.verify.boards import BOARDS, Tool
from cgcompile.verify.objects import Contents, contents
from cgcompile.verify.protocol import Protocol, Run

_ISOLATED = ("-nic", "none", "-display", "none", "-monitor", "none", "-serial", "none")
_HARNESS_RAM = 512
_SECONDS_TO_START, _SECONDS_PER_WORK = 120, 1e-4  # far more than any run needs: they only end a hang


class Chip:
    """A model's build for its target, in a scratch folder. Making one checks that the tools are installed."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.model, self.folder = model, folder
        self.board = board = BOARDS[model.job.target.name]
        self._avr = board.emulator is None
        self._compiler = [_find(board.compiler), *model.job.target.cpu_flags, *board.compiler_flags]
        self._compiler += ["-ffunction-sections", "-fdata-sections", "-fno-common"]
        self._stack_room = 2 * model.report.stack_bytes + 1024
        self._require_headers(self._compiler, "avr/io.h" if self._avr else "stdint.h", board.compiler.package)
        self._emulator = self._simavr() if board.emulator is None else self._qemu(board.emulator)
        self._require_memory()

    def _require_headers(self, compiler: list[str], header: str, package: str) -> None:
        write_files(self.folder, {"cgc_probe.c": f"#include <{header}>\n"})
        try:
            toolchain.run([*compiler, "-E", "cgc_probe.c"], self.folder)
        except ToolError as error:
            raise ToolError(
                f"{header} was not found: install it (on Debian or Ubuntu: apt install {package})"
            ) from error

    def _require_memory(self) -> None:
        report, board = self.model.report, self.board
        needed = 2 * report.ram_bytes - report.workspace_bytes  # the harness keeps a copy of a belief
        needed += self._stack_room + _HARNESS_RAM + (0 if self._avr else report.flash_bytes)
        if needed > len(board.data):
            raise BudgetError(
                f"the model and the harness need about {needed:,} bytes, and the emulated {board.machine} has "
                f"{len(board.data):,}: lower --ram or --flash, or verify with --target host"
            )

    def _qemu(self, emulator: Tool) -> list[str]:
        machine = ["-M", self.board.machine, *self.board.emulator_flags, *_ISOLATED]
        return [_find(emulator), *machine, "-semihosting-config", "enable=on,target=native", "-kernel", "harness.elf"]

    def _simavr(self) -> list[str]:
        compiler, board = toolchain.host_compiler(), self.board
        self._require_headers(compiler, "simavr/sim_avr.h", "libsimavr-dev libelf-dev")
        write_files(self.folder, {"cgc_runner.c": packaged("templates", "verify/avr_runner.c")})
        toolchain.run([*compiler, "-O2", "cgc_runner.c", "-lsimavr", "-o", "runner"], self.folder)
        return [str(self.folder / "runner"), board.machine, "harness.bin", str(board.code.stop), str(board.data[-1])]

    def compile(self) -> Contents:
        """Compile the model, and return what its object file holds."""
        model = self.model
        write_files(self.folder, model.files)
        level = model.signature.optimisation
        toolchain.run([*self._compiler, level, "-c", f"./{model.signature.name}.c", "-o", "model.o"], self.folder)
        return contents(self.folder / "model.o")

    def flash_bytes(self, public: tuple[str, ...]) -> int:
        """The size of an image of the `public` functions and all that they pull in."""
        self._link("model.elf", "-nostartfiles", f"-Wl,--entry={public[0]}", *(f"-Wl,-u,{name}" for name in public))
        return contents(self.folder / "model.elf").flash_bytes

    def _link(self, image: str, *arguments: str) -> None:
        board = self.board
        if self._avr:
            lengths = {"__TEXT_REGION_LENGTH__": len(board.code), "__DATA_REGION_LENGTH__": len(board.data)}
            layout = [f"-Wl,--defsym={key}={value}" for key, value in (lengths | {"__stack": board.data[-1]}).items()]
        else:
            write_files(self.folder, {"link.ld": render("verify/link.ld.j2", self.model.signature, board=board)})
            layout = ["-nostdlib", "-T", "link.ld", "-lgcc"]
        toolchain.run([*self._compiler, *arguments, "model.o", *layout, "-Wl,--gc-sections", "-o", image], self.folder)

    def run(self, protocol: Protocol) -> Run:
        """Link the compiled model with the harness, and make the calls."""
        folder = self.folder
        write_files(folder, {"cgc_harness.c": protocol.harness(self.board, self._stack_room)})
        entry = [] if self._avr else ["-Wl,--entry=cgc_reset"]
        aligned = ["-mno-unaligned-access"] * (self.model.job.target.family == "arm")  # the model gets no such help
        self._link("harness.elf", "-Os", "-ffreestanding", *aligned, *entry, "cgc_harness.c")
        if self._avr:
            objcopy = toolchain.find("avr-objcopy", "binutils-avr")
            toolchain.run([objcopy, "-O", "binary", "-j", ".text", "-j", ".data", "harness.elf", "harness.bin"], folder)
        (folder / "requests").write_bytes(protocol.stream)
        work = len(protocol.requests) * max(query["worst_work"] for query in self.model.report.queries.values())
        toolchain.run(self._emulator, folder, timeout=min(_SECONDS_TO_START + work * _SECONDS_PER_WORK, 10**6))
        return protocol.decode((folder / "replies").read_bytes(), self.board.clock)


def _find(tool: Tool) -> str:
    return toolchain.find(tool.program, tool.package)
