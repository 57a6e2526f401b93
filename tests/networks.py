"""Networks made for tests, and answers by plain enumeration."""

import math

import numpy as np
import pytest

from cgcompile import ImpossibleEvidence
from cgcompile.model.network import Network, NoisyMax, Table, TemporalTable, Variable
from cgcompile.reference import eliminator


def variables(sizes):
    return tuple(Variable(f"v{at}", tuple(f"s{state}" for state in range(size))) for at, size in enumerate(sizes))


def rows(rng, shape, zeros=0.0):
    """Random conditional rows, with about this share of zeros."""
    values = rng.random(shape) * (rng.random(shape) >= zeros)
    values[..., rng.integers(shape[-1])] += values.sum(axis=-1) == 0
    return values / values.sum(axis=-1, keepdims=True)


def random_network(seed, count=8, most_states=4, noisy=False):
    """A small network with zeros, one-state variables, and often several components."""
    rng = np.random.default_rng(seed)
    sizes = [1 if rng.random() < 0.1 else int(rng.integers(2, most_states + 1)) for _ in range(count)]
    order = rng.permutation(count).tolist()
    tables, nodes = [], []
    for at, child in enumerate(order):
        parents = tuple(rng.permutation(order[:at])[: rng.choice([0, 1, 2, 2, 3, 3])].astype(int).tolist())
        if noisy and rng.random() < 0.4:
            links = tuple(rows(rng, (sizes[parent], sizes[child]), 0.2) for parent in parents)
            nodes.append(NoisyMax(child, parents, links, rows(rng, (sizes[child],))))
        else:
            scope = (*parents, child)
            tables.append(Table(scope, rows(rng, [sizes[v] for v in scope], rng.choice([0, 0.3, 0.7]))))
    return Network("random", variables(sizes), tuple(tables), tuple(nodes))


def markov_network(seed, count=7, scale=1.0):
    """Unnormalised factors, with entries near `scale`."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, count).tolist()
    tables = []
    for _ in range(count + 2):
        scope = tuple(rng.permutation(count)[: rng.integers(0, 4)].tolist())
        shape = [sizes[v] for v in scope]
        values = np.array(rng.random(shape) * (rng.random(shape) > 0.15) * scale)
        values[(0,) * len(scope)] = scale
        tables.append(Table(scope, values))
    return Network("markov", variables(sizes), tuple(tables), conditional=False)


def chain(steps, stay=0.9, right=0.8):
    """A hidden chain h0, h1, ... with a sensor o0, o1, ... on each step."""

    def flip(p):
        return np.array([[p, 1 - p], [1 - p, p]])

    named, tables = [], []
    for step in range(steps):
        named += [Variable(f"h{step}", ("a", "b")), Variable(f"o{step}", ("a", "b"))]
        hidden = Table((2 * step - 2, 2 * step), flip(stay)) if step else Table((0,), np.array([0.3, 0.7]))
        tables += [hidden, Table((2 * step, 2 * step + 1), flip(right))]
    return Network("chain", tuple(named), tuple(tables))


def joint(network, evidence):
    """P(every joint state, evidence), straight from the definitions."""
    factors = [(table.scope, table.values) for table in network.tables]
    for node in network.noisy:
        at_least = np.cumsum(node.leak[::-1])[::-1]
        for link in node.links:
            at_least = at_least[..., None, :] * np.cumsum(link[:, ::-1], axis=1)[:, ::-1]
        factors.append(((*node.parents, node.child), -np.diff(at_least, append=0.0, axis=-1)))
    for name, given in evidence.items():
        variable = network.index[name]
        states = np.array(network.variables[variable].states)
        factors.append(((variable,), states == given if isinstance(given, str) else np.array(given)))
    total = np.ones(network.sizes)
    for scope, values in factors:
        others = [axis for axis in range(total.ndim) if axis not in scope]
        total = total * np.expand_dims(values.transpose(np.argsort(scope).astype(int)), others)
    return total


def marginal(table, kept):
    return table.sum(axis=tuple(axis for axis in range(table.ndim) if axis not in kept))


def random_evidence(rng, job):
    """Readings for a job's inputs. They are often impossible."""
    evidence = {}
    share = rng.choice([0.0, 0.2, 0.5, 1.0])
    for variable in job.inputs:
        named = job.network.variables[variable]
        if variable in job.soft and variable not in job.required and rng.random() < 0.6:
            count = len(named.states)
            evidence[named.name] = (rng.random(count) * (rng.random(count) > 0.2) * 5).tolist()
        elif variable in job.required or rng.random() < share:
            evidence[named.name] = named.states[rng.integers(len(named.states))]
    return evidence


def assert_equals_enumeration(model, evidence, tolerance):
    """Check each of a model's queries on one case."""

    network, job = model.network, model.job
    table = joint(network, evidence)
    for query in job.queries:
        ask = getattr(model, query if query in ("mpe", "map") else "infer")
        if table.sum() == 0:
            with pytest.raises(ImpossibleEvidence):
                ask(evidence)
            continue
        answer = ask(evidence)
        if query in ("pe", "posteriors"):
            assert answer.log10_pe == pytest.approx(math.log10(table.sum()), abs=tolerance)
            for variable in job.outputs if query == "posteriors" else ():
                posterior = list(answer[network.variables[variable].name].values())
                assert posterior == pytest.approx(marginal(table, [variable]) / table.sum(), abs=tolerance)
        else:
            over = job.outputs if query == "map" else range(len(network.variables))
            scores = marginal(table, over)
            named = [network.variables[variable] for variable in over]
            assert list(answer.states) == [variable.name for variable in named]
            chosen = scores[tuple(variable.states.index(answer.states[variable.name]) for variable in named)]
            assert answer.log10_p == pytest.approx(math.log10(scores.max()), abs=tolerance)
            assert math.log10(chosen) == pytest.approx(answer.log10_p, abs=tolerance)


def permanent_fault(prior=1e-3, hit=0.9, false_alarm=0.1):
    """A dynamic network: a fault that never changes, and a sensor that reports on it at every step."""
    named = (Variable("fault", ("no", "yes")), Variable("sensor", ("good", "bad")))
    sensor = np.array([[1 - false_alarm, false_alarm], [1 - hit, hit]])
    tables = (Table((0,), np.array([1 - prior, prior])), Table((0, 1), sensor))
    return Network("watch", named, tables, temporal=(TemporalTable(0, ((0, 1),), np.eye(2)),))


def random_dynamic_network(seed):
    """A random network in which some variables also have parents one slice back."""
    rng = np.random.default_rng(seed)
    network = random_network(seed, count=5, most_states=3)
    temporal = []
    for table in rng.permutation(network.tables)[:3]:
        lagged = rng.permutation(5)[: rng.integers(0, 3)].tolist()
        parents = (*((parent, 0) for parent in table.scope[:-1][:2]), *((parent, 1) for parent in lagged))
        shape = [network.sizes[parent] for parent, _ in parents] + [network.sizes[table.scope[-1]]]
        temporal.append(TemporalTable(table.scope[-1], parents, rows(rng, shape, rng.choice([0, 0.4]))))
    return Network("dynamic", network.variables, network.tables, temporal=tuple(temporal))


PAPER_ORDER = ["asia", "tub", "lung", "dysp", "bronc", "smoke", "xray", "either"]


def chest_clinic():
    """The graph of the subcaching paper's example, with tables of our own."""
    rng = np.random.default_rng(0)
    parents = {"asia": "", "smoke": "", "tub": "asia", "lung": "smoke", "bronc": "smoke", "either": "tub lung"}
    parents |= {"xray": "either", "dysp": "either bronc"}
    scopes = [tuple(map(list(parents).index, [*own.split(), name])) for name, own in parents.items()]
    named = tuple(Variable(name, ("yes", "no")) for name in parents)
    return Network("clinic", named, tuple(Table(scope, rows(rng, [2] * len(scope))) for scope in scopes))


def grid(seed, side, states=2, zeros=0.0):
    """A square in which each variable has its left and upper neighbours as parents: wide for its size."""
    rng = np.random.default_rng(seed)
    tables = []
    for at in range(side * side):
        scope = (*[at - 1] * (at % side > 0), *[at - side] * (at >= side), at)
        tables.append(Table(scope, rows(rng, [states] * len(scope), zeros)))
    return Network("grid", variables([states] * side**2), tuple(tables))


def assert_equals_the_eliminator(model, evidence, tolerance):
    """Check each of a model's queries on one case, where enumeration would take too long."""
    network, job = model.network, model.job
    outputs = [network.variables[variable].name for variable in job.outputs]
    for query in job.queries:
        ask = getattr(model, query if query in ("mpe", "map") else "infer")
        try:
            expected = eliminator.infer(network, evidence, outputs if query == "posteriors" else ())
        except ImpossibleEvidence:
            with pytest.raises(ImpossibleEvidence):
                ask(evidence)
            continue
        answer = ask(evidence)
        if query in ("mpe", "map"):
            best = eliminator.best(network, evidence, outputs if query == "map" else None)
            assert answer.log10_p == pytest.approx(best, abs=tolerance)
            assert eliminator.score(network, evidence, answer.states) == pytest.approx(best, abs=tolerance)
        else:
            assert answer.log10_pe == pytest.approx(expected.log10_pe, abs=tolerance)
            for name, posterior in expected.posteriors.items():
                assert list(answer[name].values()) == pytest.approx(posterior, abs=tolerance)


TOLERANCE = {"f64": 1e-9, "f32": 1e-4, "int": 1e-4}


def fault_tree(faults=48):
    """Rare faults under a tree of gates, of which the last is the top event."""
    rng = np.random.default_rng(faults)
    tables = [Table((at,), np.array([1 - p, p])) for at, p in enumerate(10 ** rng.uniform(-7, -2, faults))]
    for gate in range(faults - 1):
        fails = np.array([[0, 0], [0, 1]] if gate % 5 == 1 else [[0, 1], [1, 1]])
        tables.append(Table((2 * gate, 2 * gate + 1, faults + gate), np.eye(2)[fails]))
    return Network("tree", variables([2] * len(tables)), tuple(tables))


def sharp_network(seed, count):
    """Each variable has one or two of the few before it as parents, and one state that is very unlikely."""
    rng = np.random.default_rng(seed)
    sizes, tables = rng.integers(2, 4, count).tolist(), []
    for child in range(count):
        scope = (*rng.permutation(np.arange(max(child - 3, 0), child))[: rng.integers(1, 3)].tolist(), child)
        values = rng.uniform(0.2, 1, [sizes[variable] for variable in scope])
        values[..., -1] *= 10 ** rng.uniform(-4, -2)
        tables.append(Table(scope, values / values.sum(axis=-1, keepdims=True)))
    return Network("sharp", variables(sizes), tuple(tables))


def faults(count, coupled=False, onset=1e-6, repair=0.0):
    """Faults f0, f1, ... that seldom begin. Sensor s0 sees f0, and if they are `coupled` f1 too, and so on."""
    named = [Variable(f"f{at}", ("ok", "bad")) for at in range(count)]
    named += [Variable(f"s{at}", ("lo", "mid", "hi")) for at in range(count)]
    sees = np.array([[[0.9, 0.08, 0.02], [0.3, 0.5, 0.2]], [[0.1, 0.3, 0.6], [0.02, 0.18, 0.8]]])
    tables = [Table((at,), np.array([0.999, 0.001])) for at in range(count)]
    for at in range(count):
        both = coupled and at + 1 < count
        tables.append(Table((at, at + 1, count + at), sees) if both else Table((at, count + at), sees[:, 0]))
    moves = np.array([[1 - onset, onset], [repair, 1 - repair]])
    temporal = tuple(TemporalTable(at, ((at, 1),), moves) for at in range(count))
    return Network("monitor", tuple(named), tuple(tables), temporal=temporal)


def random_monitor(seed):
    """Carried variables that stay, wear, wander or drive each other, under hidden nodes and sensors."""
    rng = np.random.default_rng(seed)
    count, below = int(rng.integers(4, 7)), int(rng.integers(4, 8))
    sizes = rng.choice([2, 2, 2, 3], count + below).tolist()
    tables, temporal = [Table((at,), rows(rng, [sizes[at]])) for at in range(count)], []
    for at, size in enumerate(sizes[:count]):
        kind = rng.choice(5, p=[0.2, 0.3, 0.3, 0.1, 0.1])
        moves = [np.zeros((size, size)), np.triu(rng.random((size, size))), *[rng.random((size, size))] * 3][kind]
        moves = moves + np.eye(size) * (5 if kind < 3 else 0)
        parents = ((at, 1),)
        if kind == 4:
            parents, moves = (((at + 1) % count, 1), *parents), rows(rng, [sizes[(at + 1) % count], size, size], 0.3)
        temporal.append(TemporalTable(at, parents, moves / moves.sum(axis=-1, keepdims=True)))
    for child in range(count, count + below):
        first = (child - count) % count
        others = [[], [(first + 1) % count], [int(rng.integers(child))]][rng.choice(3, p=[0.15, 0.7, 0.15])]
        scope = (*dict.fromkeys([first, *others]), child)
        tables.append(Table(scope, rows(rng, [sizes[v] for v in scope], rng.choice([0, 0, 0.3]))))
    return Network("monitor", variables(sizes), tuple(tables), temporal=tuple(temporal))


def with_readings(rng, job, evidence):
    """The same evidence, with a number for most of the Gaussian sensors in place of whatever they had."""
    sensors = [job.network.variables[variable] for variable in job.sensors]
    readings = {one.name: float(rng.normal(*one.normals[rng.integers(len(one.normals))])) for one in sensors}
    kept = {name: given for name, given in evidence.items() if name not in readings}
    return kept | {name: reading for name, reading in readings.items() if rng.random() < 0.8}
