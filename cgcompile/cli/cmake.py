"""`cgcompile cmake`: what cgcompile_add_model() asks, so that it need not understand the options itself."""

import argparse
from pathlib import Path

from cgcompile.cli.options import read_options
from cgcompile.machine.optimisation import optimisation_flag
from cgcompile.model.errors import BudgetError


def execute(arguments: argparse.Namespace) -> int:
    """Print the optimisation flag or, given the model's object file, check that against `--flash`."""
    options = read_options(arguments)
    if arguments.object is None:
        print(optimisation_flag(options))
    elif options.flash is not None:
        size = _flash_bytes(Path(arguments.object))
        if size is None:
            print(f"{options.name}: --flash is not checked, as the object file is not ELF machine code")
        elif size > options.flash:
            raise BudgetError(
                f"flash: {options.name} takes {size:,} bytes as this build compiles it, which is over the budget of "
                f"{options.flash:,}. Check that --target and the compiler's flags agree, or try --optimize size"
            )
    return 0


def _flash_bytes(path: Path) -> int | None:
    """The object's code and constants. Under link-time optimisation it holds none yet."""
    from elftools.common.exceptions import ELFError

    from cgcompile.verify.objects import contents

    try:
        found = contents(path)
    except ELFError:
        return None
    return None if "__gnu_lto_slim" in found.public else found.flash_bytes
