"""The model options as arguments of a command. Nothing here is slow to import."""

import argparse
from dataclasses import fields
from typing import Any

from cgcompile.model.options import Options


def read_options(arguments: argparse.Namespace, **defaults: Any) -> Options:
    """The options, checked. `defaults` stand in for those that were not given."""
    given = {option.name: value for option in fields(Options) if (value := getattr(arguments, option.name)) is not None}
    return Options.of(**defaults | given)
