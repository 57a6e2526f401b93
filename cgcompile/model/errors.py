"""The errors that users can catch. Each message is a line or two that names its cause."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """Base of every error that cgcompile raises on purpose."""


class ModelError(Error):
    """The model cannot be read, or is not a network that can be compiled."""


class OptionError(ModelError):
    """An option has a bad value, or does not fit the model."""


class BudgetError(Error):
    """The job cannot be done within a budget or a stated limit."""


class EvidenceError(Error):
    """Evidence names an unknown variable or state, or is malformed."""


class ImpossibleEvidence(EvidenceError):
    """The evidence has probability zero under the model."""


class ToolError(Error):
    """A C compiler or emulator is missing, or failed."""


def nearest(name: str, known: Iterable[str]) -> str:
    """Return a clause that offers the known names most like `name`."""
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    close = [by_folded[match] for match in difflib.get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.5)]
    listed = ", ".join(repr(one if len(one) <= 60 else one[:57] + "...") for one in close or names[:6])
    return f"nearest: {listed}" if close else f"known: {listed or 'none'}{', ...' if len(names) > 6 else ''}"
