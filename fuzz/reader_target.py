"""One input through one reader, and the inputs to start from. The first byte of an input chooses the reader."""

import gzip
import random
import re
import warnings
from pathlib import Path

import numpy as np

import cgcompile
from cgcompile.model.network import Network
from cgcompile.readers import uai_evidence
from cgcompile.readers.log import read_log

KINDS = ("bif", "xmlbif", "net", "xdsl", "dne", "dsc", "uai", "gz", "csv", "evid")
_DATA = Path(__file__).parent.parent / "tests" / "readers" / "data"
_MESSAGE_CHARACTERS = 4000
_TOKEN = re.compile(rb"[\w.+-]+|\s+|.", re.DOTALL)
_WORDS = [
    "",
    "0",
    "1",
    "-1",
    "0.5",
    "1e308",
    "1e-320",
    "1e999",
    "nan",
    "30000",
    "4294967296",
    "9" * 30,
    "²",
    "٣",
    "\x1b",
]

_STATES = {"load": ["idle", "cruise", "NA"], "gear": ["1", "2.5", "1000"], "temp": ["cold", "hot"], "0": ["0", "1"]}
_LOGGED = cgcompile.from_arrays(_STATES, tables={name: np.eye(len(states))[0] for name, states in _STATES.items()})
_BOUNDS = {2: (-40.0, 20.5, 125.0), 3: (0.0, 5.0, np.inf)}
_EVIDENCE_SEEDS = [
    ("csv", 'time,load,gear,temp,0\n1,idle,1,cold,0\n2,"NA",2.50,21.5,7\n3,,?,-41\n'),
    ("csv", "sep=;\nFlight 7\n\nLoad;gear;temp (C);;\ncruise;1.000;20,5;;\n;;;;\nidle;2,5;hot;x;y\n"),
    ("evid", "2 0 1 3 0\n"),
    ("evid", "2\n1 0 1\n2 1 2 2 0\n"),
]


def seeds() -> list[bytes]:
    """The readers' test files, also packed and in UTF-16, and some evidence."""
    found = [(path.suffix[1:], path.read_bytes()) for path in sorted(_DATA.iterdir()) if path.suffix[1:] in KINDS]
    found += [(kind, text.encode()) for kind, text in _EVIDENCE_SEEDS]
    found += [("gz", gzip.compress(found[0][1], mtime=0)), (found[0][0], found[0][1].decode().encode("utf-16"))]
    return [bytes([KINDS.index(kind)]) + content for kind, content in found]


def mutated(data: bytes, rng: random.Random) -> bytes:
    """Replace, repeat or drop a few words or lines. Far more of these get past a scanner than changed bytes do."""
    content = data[1:]
    for _ in range(rng.randint(1, 3)):
        pieces = (_TOKEN.findall(content) if rng.random() < 0.7 else content.splitlines(keepends=True)) or [b""]
        at, length = rng.randrange(len(pieces)), rng.choice([1, 1, 1, 2, 5])
        run = pieces[at : at + length]
        choices = [[], run * 2, run * 40, [rng.choice(pieces)], [rng.choice(_WORDS).encode()], run[::-1]]
        pieces[at : at + length] = rng.choices(choices, weights=[2, 2, 0.3, 3, 3, 1])[0]
        content = b"".join(pieces)
    return data[:1] + content


def check(data: bytes, folder: Path) -> bool:
    """Read `data` as a file in `folder`, and return whether it was accepted. Any exception is a find."""
    kind = KINDS[data[0] % len(KINDS) if data else 0]
    path = folder / f"input.{kind}"
    path.write_bytes(data[1:])
    with warnings.catch_warnings(action="error"):
        try:
            if kind == "csv":
                _check_log(path)
            elif kind == "evid":
                for sample in uai_evidence.read(path, _LOGGED):
                    assert all(state in _STATES[name] for name, state in sample.items())
            else:
                _check_network(cgcompile.load(path))
        except cgcompile.Error as error:
            message = str(error)
            assert message.startswith(str(path)), f"the message does not name the file: {message!r}"
            assert message.isprintable() and len(message) < _MESSAGE_CHARACTERS, f"not a short line: {message!r}"
            return False
    return True


def _check_log(path: Path) -> None:
    log = read_log(path, _LOGGED, range(len(_STATES)), _BOUNDS)
    assert len(log.rows) == len(log.lines) == len(log.states)
    assert all(len(row) == len(log.header) for row in log.rows)
    assert ((log.states >= -1) & (log.states < _LOGGED.sizes)).all()
    assert (log.states[list(log.problems)] == -1).all()


def _check_network(network: Network) -> None:
    """What the compiler takes for granted."""
    assert len(network.index) == len(network.variables) and all(network.sizes)
    tables = [(table.scope, table.values) for table in network.tables]
    tables += [((*(parent for parent, _ in one.parents), one.child), one.values) for one in network.temporal]
    for node in network.noisy:
        tables += [((parent, node.child), link) for parent, link in zip(node.parents, node.links, strict=True)]
        tables.append(((node.child,), node.leak))
    for scope, values in tables:
        assert values.shape == tuple(network.sizes[variable] for variable in scope)
        assert values.min() >= 0 and values.max() < np.inf
        assert not network.conditional or abs(values.sum(axis=-1) - 1).max() < 1e-9
    assert all(len(set(table.scope)) == len(table.scope) for table in network.tables)
    if network.conditional:
        children = [table.scope[-1] for table in network.tables] + [node.child for node in network.noisy]
        assert sorted(children) == list(range(len(network.variables)))
