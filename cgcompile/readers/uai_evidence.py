"""Evidence files of the UAI competitions: `k variable state ...`, or the 2010 layout with a count of samples first."""

import os

from cgcompile.model.errors import EvidenceError
from cgcompile.model.network import Network
from cgcompile.readers.scanner import Scanner
from cgcompile.readers.source import Source
from cgcompile.readers.uai import COMMENTS, Stream


def read(path: str | os.PathLike[str], network: Network) -> list[dict[str, str]]:
    """Return each sample in the file, as a state for each observed variable. There is at least one sample."""
    source = Source(os.fsdecode(path), EvidenceError)
    stream = Stream(Scanner(source, source.read(), COMMENTS))
    if not len(stream.numbers):
        return [{}]
    samples = stream.integer("the number of samples") if _counts_samples(stream) else 1
    evidence = [_sample(stream, network) for _ in range(samples)]
    stream.finish("the last sample")
    return evidence or [{}]


def _counts_samples(stream: Stream) -> bool:
    """Tell the layouts apart by their length and, where both fit, by whether each line is a whole sample."""
    values = stream.numbers.values.tolist()
    if len(values) != 1 + 2 * values[0]:
        return True
    lines = [(first, len(words)) for first, _, words in stream.numbers.groups()][1:]
    return len(lines) == values[0] > 0 and all(length == 1 + 2 * values[first] for first, length in lines)


def _sample(stream: Stream, network: Network) -> dict[str, str]:
    sample: dict[str, str] = {}
    for _ in range(stream.integer("the number of observed variables")):
        variable = network.variables[stream.integer("an observed variable", len(network.variables))]
        state = variable.states[stream.integer(f"a state of variable {variable.name!r}", len(variable.states))]
        if sample.setdefault(variable.name, state) != state:
            raise stream.error(f"variable {variable.name!r} is observed in two states")
    return sample
