"""The options, declared once for both the command line and `cgcompile.compile`."""

import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any

from cgcompile.model.errors import OptionError, nearest
from cgcompile.model.targets import TARGETS

PASSES = ("problem", "etree", "schedule", "memory", "machine", "c")  # whose results --dump can print


def _option(default: Any, kind: str, text: str, choices: Iterable[str] = ()) -> Any:
    return field(default=default, metadata={"kind": kind, "help": text, "choices": tuple(choices)})


@dataclass(frozen=True)
class Options:
    """Checked options. Make them with `Options.of`."""

    name: str | None = _option(None, "text", "prefix of files and C symbols (default: from the file's name)")
    inputs: tuple[str, ...] | None = _option(None, "list", "variables that may be observed (default: all)")
    required: tuple[str, ...] = _option((), "list", "inputs that are always observed")
    soft: tuple[str, ...] = _option((), "list", "inputs that also take likelihoods")
    outputs: tuple[str, ...] | None = _option(None, "list", "variables whose posteriors are wanted (default: all)")
    queries: tuple[str, ...] = _option(("posteriors",), "list", "what to compute", ("pe", "posteriors", "mpe", "map"))
    target: str = _option("host", "text", "the processor", TARGETS)
    number: str | None = _option(None, "text", "arithmetic (default: the target's fastest)", ("f64", "f32", "int"))
    ram: int | None = _option(None, "bytes", "budget for all that one call needs, such as 4K")
    flash: int | None = _option(None, "bytes", "budget for code and tables, such as 1M")
    optimize: str = _option("balanced", "text", "what to favour", ("size", "balanced", "speed"))
    cache: str = _option("sub", "text", "caching scheme", ("none", "complete", "live", "sub"))
    heuristic: str = _option("search", "text", "how the etree is chosen", ("min-fill", "min-cache", "search"))
    effort: str = _option("normal", "text", "length of the tree search", ("low", "normal", "high"))
    seed: int = _option(0, "integer", "seed of the tree search")
    order: tuple[str, ...] | None = _option(None, "list", "elimination order of all the variables, first first")
    method: str = _option("auto", "text", "how mpe is computed", ("auto", "schedule", "branch-and-bound"))
    space: str = _option(
        "and-or-cached", "text", "search space of branch and bound", ("and-or-cached", "and-or", "or-cached", "or")
    )
    ibound: int | None = _option(None, "integer", "mini-bucket i-bound (default: follows the budgets)")
    mini_buckets: str = _option("shifted", "text", "heuristic of branch and bound", ("shifted", "plain"))
    slices: tuple[str, ...] = _option((), "list", "pairs PREVIOUS=CURRENT that make the network a filter over time")
    clusters: tuple[str, ...] = _option((), "list", "groups A,B,... that make a filter's belief small but approximate")
    gaussian: tuple[str, ...] = _option((), "list", "a continuous sensor, as NAME=PARENT,...:MEAN/DEVIATION,...")
    bounds: tuple[str, ...] = _option((), "list", "interval bounds of an input, as VARIABLE=B0,B1,...,Bn")
    self_test: bool = _option(False, "flag", "generate a power-up self-test")
    package: str | None = _option(
        None, "text", "lay the folder out for an SDK", ("arduino", "platformio", "zephyr", "esp-idf")
    )

    @classmethod
    def of(cls, **given: Any) -> Options:
        """Check and convert options as users give them. None stands for the default."""
        declared = {option.name: option.metadata for option in fields(cls)}
        values = {}
        for name, value in given.items():
            if name not in declared:
                raise OptionError(f"unknown option {name!r} ({nearest(name, declared)})")
            if value is None:
                continue
            values[name] = value = _convert(name, declared[name]["kind"], value)
            choices = declared[name]["choices"]
            for item in value if isinstance(value, tuple) else (value,):
                if choices and item not in choices:
                    raise OptionError(f"{name} cannot be {item!r}: choose from {', '.join(choices)}")
        options = cls(**values)
        if not options.queries:
            raise OptionError("queries is empty")
        if options.ibound is not None and options.ibound < 1:
            raise OptionError("ibound must be at least 1")
        return options

    def arguments(self) -> list[str]:
        """The command-line words that give these options, defaults left out."""
        words = []
        for option in fields(self):
            value = getattr(self, option.name)
            if value != option.default:
                words.append("--" + option.name.replace("_", "-"))
                if value is not True:
                    words += value if isinstance(value, tuple) else [str(value)]
        return words


def _word(items: Any) -> str:
    """Names or numbers as the command line has them, with commas between."""
    if isinstance(items, str) or not isinstance(items, Iterable):
        return str(items)
    return ",".join(sorted(map(str, items)) if isinstance(items, Set) else map(str, items))


def _convert(name: str, kind: str, value: Any) -> Any:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if kind == "list" and isinstance(value, Mapping) and name in ("slices", "bounds", "gaussian"):
        return tuple(f"{key}={_word(item)}" for key, item in value.items())
    if kind == "list" and isinstance(value, Iterable):
        words = [value] if isinstance(value, str) else list(map(_word if name == "clusters" else str, value))
        if isinstance(value, Set):  # its order changes from run to run
            words.sort()
        return tuple(",".join(words).split(",") if name == "queries" and words else words)
    if kind == "bytes":
        size = re.fullmatch(r"\s*(\d{1,15}(?:\.\d+)?)\s*(?:([KMG])i?)?B?\s*", str(value), re.IGNORECASE)
        if size:
            return int(float(size[1]) * 1024 ** " KMG".index((size[2] or " ").upper()))
        raise OptionError(f"{name} cannot be {value!r}: give bytes, such as 4096, 4K or 1M")
    if kind == "integer" and whole:
        return int(value)
    if (kind == "text" and isinstance(value, str)) or (kind == "flag" and isinstance(value, bool)):
        return value
    raise OptionError(f"{name} cannot be {value!r}: its kind is {kind}")
