"""Everything that makes a `Network`: model files, other libraries' objects and plain arrays."""

import os

from cgcompile.model.network import Network
from cgcompile.readers.arrays import from_arrays

__all__ = ["from_arrays", "load"]


def load(source: object) -> Network:
    """Return the network in a model file (also gzipped), or in a pgmpy or pyAgrum object.

    A `Network` is returned as it is. Raises `ModelError`, with the file and line, for what cannot be read.
    """
    if isinstance(source, Network):
        return source
    if isinstance(source, str | os.PathLike):
        from cgcompile.readers.files import read_file

        return read_file(os.fsdecode(source))
    from cgcompile.readers.live import read_object

    return read_object(source)
