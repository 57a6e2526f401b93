"""The optimisation level of a model's C."""

from cgcompile.model.options import Options
from cgcompile.model.targets import TARGETS


def optimisation_flag(options: Options) -> str:
    """The flag of gcc and clang that the plan's figures assume. `verify` and every build file use it."""
    return "-Os" if options.optimize == "size" or TARGETS[options.target].family == "avr" else "-O2"
