"""The bytes, stack frame and callees of each routine, read from object files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection

from cgcompile.host.library import write_files
from cgcompile.machine import routines
from cgcompile.machine.program import MachineProgram
from cgcompile.verify.chip import Compiler
from cgcompile.verify.objects import contents

Key = tuple[str, frozenset[str]]  # a routine's name, and its features
_GENERATED = re.compile(r"cgc_(\w+_pass|steps_from_\w+)|m_link_check")
# Each of the runtime's own tables counts with a routine that is linked whenever it is.
_OWN_TABLES = {"cgc_log_rows": "cgc_log_power", "cgc_sixteenths": "cgc_write_power", "cgc_series": "cgc_write_power"}


@dataclass
class Figures:
    """The most that was seen of one routine."""

    bytes: int = 0
    frame: int = 0
    calls: frozenset[str] = frozenset()

    def raise_to(self, other: Figures) -> None:
        self.bytes, self.frame = max(self.bytes, other.bytes), max(self.frame, other.frame)
        self.calls |= other.calls


def measure(
    program: MachineProgram, files: Mapping[str, str], compiler: Compiler, folder: Path, links: bool
) -> dict[Key, Figures]:
    """Compile a sample. If it `links`, the C compiler's own routines are measured too."""
    write_files(folder, files)
    compiler.compile("m.c", "model.o", folder, "-fstack-usage", "-w")
    frames = {}
    for line in (folder / "model.su").read_text().splitlines():
        place, size, _ = line.split("\t")
        frames[_stem(place.rpartition(":")[2])] = int(size)
    sizes, calls = _functions(folder / "model.o")
    searching = set(
        re.findall(r"(?m)^(?:CGC_|static).*?\b(cgc_\w+)\(", "".join(t for name, t in files.items() if "_bnb_" in name))
    )
    keys = {symbol: _key(symbol, program, searching) for symbol in sizes}
    groups: dict[tuple[Key, str], list[str]] = defaultdict(list)
    for symbol, key in keys.items():
        if key:
            groups[key, "" if key[0] in (routines.SEARCH, routines.SELF_TEST) else symbol].append(symbol)
    entries = {name for passes in program.passes for name in routines.entries(passes)}
    apart = entries | {routines.SEARCH, routines.SELF_TEST, "NAME_init", "cgc_wide_walk"}  # the plan adds these itself

    def depth(symbol: str, group: Sequence[str]) -> int:
        inside = (depth(callee, group) for callee in calls[symbol] if callee in group and callee != symbol)
        return frames.get(symbol, 0) + max(inside, default=0)

    found: dict[Key, Figures] = defaultdict(Figures)
    for (key, _), group in groups.items():
        called = {callee_key[0] for symbol in group for callee in calls[symbol] if (callee_key := keys.get(callee))}
        frame = max(depth(symbol, group) for symbol in group)
        if key[0] == routines.SELF_TEST:  # the plan adds the model's own structs
            frame -= program.interface.caller_bytes
        found[key].raise_to(
            Figures(sum(sizes[symbol] for symbol in group), frame, frozenset(called - apart - {key[0]}))
        )
    if links:
        own = contents(folder / "model.o")
        helpers = [f"-Wl,-u,{name}" for name in own.undefined]
        write_files(folder, {"empty.c": "void start(void) {}\n"})
        compiler.link("helpers.elf", folder, "-nostartfiles", "-Wl,--entry=start", *helpers, "empty.c")
        found[routines.HELPERS, routines.features(program, routines.HELPERS)] = Figures(
            contents(folder / "helpers.elf").flash_bytes if helpers else 0
        )
    return dict(found)


def _stem(symbol: str) -> str:
    """A function's name, without the suffix of a copy that the compiler made."""
    return symbol.removeprefix("startup.").removeprefix("unlikely.").partition(".")[0]


def _functions(path: Path) -> tuple[dict[str, int], dict[str, set[str]]]:
    """Each function's size and callees. Each has a section of its own."""
    sizes: dict[str, int] = defaultdict(int)
    calls: dict[str, set[str]] = defaultdict(set)
    with path.open("rb") as file:
        elf = ELFFile(file)
        symbols = elf.get_section_by_name(".symtab")
        for table, reader in _OWN_TABLES.items():
            for symbol in symbols.get_symbol_by_name(table) or ():
                sizes[reader] += symbol["st_size"]
        for section in elf.iter_sections():
            if section.name.startswith(".text.") and section.name != ".text.cgc_tables":
                sizes[_stem(section.name[6:])] += section["sh_size"]
            elif isinstance(section, RelocationSection) and ".text." in section.name and "exidx" not in section.name:
                calls[_stem(section.name.partition(".text.")[2])].update(_targets(elf, symbols, section))
    return sizes, calls


def _targets(elf: ELFFile, symbols: object, section: RelocationSection) -> Iterator[str]:
    for number in {relocation["r_info_sym"] for relocation in section.iter_relocations()}:
        index = symbols.get_symbol(number)["st_shndx"]  # type: ignore[attr-defined]
        if isinstance(index, int) and (name := elf.get_section(index).name).startswith(".text."):
            yield _stem(name[6:])


def _key(symbol: str, program: MachineProgram, searching: set[str]) -> Key | None:
    """The row that a function belongs to; None for generated code, which is priced by its operations."""
    if _GENERATED.fullmatch(symbol):
        return None
    for passes in program.passes:
        function, names = passes.query.function, routines.entries(passes)
        for name, own in zip(names, (f"m_{function}", f"cgc_{function}_wide"), strict=False):
            if symbol == own:
                return name, routines.features(program, name, passes)
    name = re.sub(r"^m_", "NAME_", re.sub(r"^m_is_\w+", "m_is", symbol))
    if symbol in searching or (program.search and symbol.startswith("m_mpe")):
        name = routines.SEARCH
    elif re.fullmatch(r"m_self_test|cgc_test_\w+", symbol):
        name = routines.SELF_TEST
    elif symbol.startswith("m_observe_reading"):
        name = "NAME_observe_reading"
    elif symbol.startswith("m_state_of_"):
        name = routines.CONVERTER
    return name, routines.features(program, name)
