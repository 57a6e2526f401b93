"""What object files and linked images hold."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from cgcompile.model.job import Job

_HELPER = re.compile(r"__(?!aeabi_mem|stack_chk|errno|assert|\w+_chk$)")
_FLOAT_HELPER = re.compile(r"__(aeabi_(c?[fd]r?(add|sub|mul|div|neg|cmp|2)|u?[il]2[fd])|fix|float|fp_|\w+[sd]f\d$)")


@dataclass(frozen=True)
class Contents:
    """An ELF file's symbols and sizes."""

    public: tuple[str, ...]
    undefined: tuple[str, ...]
    flash_bytes: int
    static_bytes: int  # data and bss


def contents(path: Path) -> Contents:
    """Read an object file or an image."""
    with path.open("rb") as file:
        elf: Any = ELFFile(file)
        table = elf.get_section_by_name(".symtab")
        symbols = [symbol for symbol in table.iter_symbols() if symbol["st_info"]["bind"] != "STB_LOCAL"]
        sections = [section for section in elf.iter_sections() if section["sh_flags"] & SH_FLAGS.SHF_ALLOC]
        copied = (".rodata",) if elf["e_machine"] == "EM_AVR" else ()  # there, plain constants live in RAM
        static = [one for one in sections if one["sh_flags"] & SH_FLAGS.SHF_WRITE or one.name.startswith(copied)]
        return Contents(
            public=tuple(symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF"),
            undefined=tuple(symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_UNDEF"),
            flash_bytes=sum(section["sh_size"] for section in sections if section["sh_type"] != "SHT_NOBITS"),
            static_bytes=sum(section["sh_size"] for section in static),
        )


def broken_promises(model: Contents, job: Job) -> list[str]:
    """How a model's object file is not standalone."""
    failures = []
    if model.static_bytes:
        failures.append(f"the model's object has {model.static_bytes:,} bytes of data or bss")
    if foreign := [name for name in model.undefined if not _HELPER.match(name)]:
        failures.append(f"the model's object needs more than compiler helpers: {', '.join(foreign)}")
    if job.number == "int" and (floats := list(filter(_FLOAT_HELPER.match, model.undefined))):
        failures.append(f"the model's object needs floating-point helpers: {', '.join(floats)}")
    return failures
