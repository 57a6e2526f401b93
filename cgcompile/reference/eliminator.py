"""Variable elimination on numpy tables in the log domain.

It shares only the network model with the compiler: its order, its evidence handling and its arithmetic are its own.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass

import numpy as np

from cgcompile.model.errors import BudgetError, EvidenceError, ImpossibleEvidence, nearest
from cgcompile.model.evidence import LogLikelihoods
from cgcompile.model.network import Floats, Network, Variable

Given = str | float | Sequence[float] | LogLikelihoods  # a state, a sensor's reading, or a number for each state
Evidence = Mapping[str, Given]
LogFactor = tuple[tuple[int, ...], Floats]  # a scope, and natural logarithms
_Factor = LogFactor  # whose scope is sorted
_MOST_CELLS = 2**28
_GOOD_ENOUGH_CELLS = 2**21


@dataclass(frozen=True)
class Answer:
    """log10 P(e), and each wanted variable's posterior in state order."""

    log10_pe: float
    posteriors: dict[str, Floats]


@dataclass
class _Bucket:
    variable: int
    factors: list[_Factor]
    senders: list[tuple[int, int]]  # (position in `factors`, the variable whose bucket sent it)
    message: _Factor


def infer(
    network: Network, evidence: Evidence, outputs: Iterable[str] | None = None, more: Sequence[LogFactor] = ()
) -> Answer:
    """P(e) and the posteriors of `outputs` (default: all), by one pass up the bucket tree and one down.

    The network's tables are multiplied by any `more`.
    """
    names = list(network.index if outputs is None else outputs)
    factors, sizes, observed = _condition(network, evidence, {network.index[name] for name in names}, more)
    log_pe, buckets = _eliminate(factors, sizes, set())
    marginals: dict[int, Floats] = {}
    from_above: dict[int, _Factor] = {}
    for bucket in reversed(buckets if names else []):
        above = [from_above.pop(bucket.variable)] if bucket.variable in from_above else []
        joint = _product(bucket.factors + above)
        marginal = _sum_onto(joint, (bucket.variable,))[1]
        marginals[bucket.variable] = np.exp(marginal - np.logaddexp.reduce(marginal))
        for position, sender in bucket.senders:
            scope, sent = bucket.factors[position]
            # Where the message is zero, the sender's joint is zero whatever comes down.
            from_above[sender] = scope, _sum_onto(joint, scope)[1] - np.where(np.isneginf(sent), 0.0, sent)
    posteriors = {}
    for name in names:
        variable = network.index[name]
        if variable in observed:
            marginals[variable] = (np.arange(sizes[variable]) == observed[variable]).astype(float)
        posteriors[name] = marginals[variable]
    return Answer(log_pe / math.log(10), posteriors)


def log_joint(network: Network, evidence: Evidence, scope: tuple[int, ...], more: Sequence[LogFactor]) -> Floats:
    """The logarithm of P(e) together with each joint state of `scope`, which is sorted."""
    factors, sizes, observed = _condition(network, evidence, set(scope), more)
    for variable in _best_order([own for own, _ in factors], sizes, set(scope)):
        if variable not in scope:
            joint = _product([factor for factor in factors if variable in factor[0]])
            factors = [factor for factor in factors if variable not in factor[0]]
            factors.append(_sum_onto(joint, tuple(other for other in joint[0] if other != variable)))
    values = np.full([sizes[variable] for variable in scope], -math.inf)
    values[tuple(observed.get(variable, slice(None)) for variable in scope)] = _product(factors)[1]
    if np.isneginf(values).all():
        raise ImpossibleEvidence("the evidence has probability zero")
    return values


def best(network: Network, evidence: Evidence, over: Iterable[str] | None = None) -> float:
    """log10 of the largest P(states, e) over the states of `over` (default: all), with the rest summed out."""
    maximised = {network.index[name] for name in (network.index if over is None else over)}
    factors, sizes, _ = _condition(network, evidence, maximised)
    return _eliminate(factors, sizes, maximised)[0] / math.log(10)


def score(network: Network, evidence: Evidence, states: Mapping[str, str]) -> float:
    """log10 P(states, e), or minus infinity."""
    merged: dict[str, Given] = {**evidence}
    for name, state in states.items():
        variable, given = network.variables[network.index[name]], evidence.get(name, state)
        if not isinstance(given, str):
            chosen = np.array(variable.states) == state
            merged[name] = LogLikelihoods(np.where(chosen, _logarithms(variable, given), -math.inf).tolist())
        elif merged.setdefault(name, state) != state:
            return -math.inf
    try:
        return infer(network, merged, ()).log10_pe
    except ImpossibleEvidence:
        return -math.inf


def _logarithms(variable: Variable, given: float | Sequence[float] | LogLikelihoods) -> Floats:
    if isinstance(given, LogLikelihoods):
        return np.asarray(given.values, dtype=float)
    with np.errstate(divide="ignore"):
        return np.log(given) if isinstance(given, Sized) else variable.log_densities(given)


def _condition(
    network: Network, evidence: Evidence, wanted: set[int], more: Sequence[LogFactor] = ()
) -> tuple[list[_Factor], tuple[int, ...], dict[int, int]]:
    """The log factors that matter, with observed variables sliced away."""
    observed, likelihoods = {}, {}
    for name, given in evidence.items():
        if name not in network.index:
            raise EvidenceError(f"unknown variable {name!r} ({nearest(name, network.index)})")
        variable = network.index[name]
        states = network.variables[variable].states
        if not isinstance(given, str):
            likelihoods[variable] = _logarithms(network.variables[variable], given)
        elif given in states:
            observed[variable] = states.index(given)
        else:
            raise EvidenceError(f"{name!r} has no state {given!r} ({nearest(given, states)})")
    whole = network.factored
    tables, needed = list(whole.tables), set(range(len(whole.variables)))
    if network.conditional:
        needed = whole.ancestors([*wanted, *observed, *likelihoods, *(v for scope, _ in more for v in scope)])
        tables = [table for table in tables if table.scope[-1] in needed]
    with np.errstate(divide="ignore"):
        logs = [*more, *((table.scope, np.log(table.values)) for table in tables)]
    logs += [((variable,), likelihoods.get(variable, np.zeros(whole.sizes[variable]))) for variable in sorted(needed)]
    factors = []
    for scope, values in logs:
        free = [variable for variable in scope if variable not in observed]
        sliced = np.asarray(np.asarray(values)[tuple(observed.get(variable, slice(None)) for variable in scope)])
        factors.append((tuple(sorted(free)), sliced.transpose(np.argsort(free).tolist())))
    return factors, whole.sizes, observed


def _eliminate(factors: list[_Factor], sizes: Sequence[int], maximised: set[int]) -> tuple[float, list[_Bucket]]:
    order = _best_order([scope for scope, _ in factors], sizes, maximised)
    rank = {variable: position for position, variable in enumerate(order)}
    waiting: dict[int, list[_Factor]] = defaultdict(list)
    senders: dict[int, list[tuple[int, int]]] = defaultdict(list)
    constants, buckets = [], []

    def place(factor: _Factor, sender: int | None) -> None:
        if not factor[0]:
            constants.append(float(factor[1]))
            return
        home = min(factor[0], key=rank.__getitem__)
        if sender is not None:
            senders[home].append((len(waiting[home]), sender))
        waiting[home].append(factor)

    for factor in factors:
        place(factor, None)
    for variable in order:
        scope, values = joint = _product(waiting[variable])
        rest = tuple(other for other in scope if other != variable)
        message = (rest, values.max(axis=scope.index(variable))) if variable in maximised else _sum_onto(joint, rest)
        buckets.append(_Bucket(variable, waiting[variable], senders[variable], message))
        place(message, variable)
    if -math.inf in constants:
        raise ImpossibleEvidence("the evidence has probability zero")
    return math.fsum(constants), buckets


def _product(factors: list[_Factor]) -> _Factor:
    scope = tuple(sorted({variable for own, _ in factors for variable in own}))
    total = np.zeros(())
    for own, values in sorted(factors, key=lambda factor: factor[1].size):
        total = total + np.expand_dims(values, [axis for axis, variable in enumerate(scope) if variable not in own])
    return scope, total


def _sum_onto(factor: _Factor, kept: tuple[int, ...]) -> _Factor:
    scope, values = factor
    axes = tuple(axis for axis, variable in enumerate(scope) if variable not in kept)
    peak = values.max(axis=axes, keepdims=True)
    peak = np.where(np.isneginf(peak), 0.0, peak)
    with np.errstate(divide="ignore"):
        return kept, np.log(np.exp(values - peak).sum(axis=axes)) + peak.squeeze(axes)


def _best_order(scopes: list[tuple[int, ...]], sizes: Sequence[int], last: set[int]) -> list[int]:
    """The cheapest of a few greedy orders."""
    cells, order = _greedy_order(scopes, sizes, last, 0)
    for seed in range(1, 12):
        if cells > _GOOD_ENOUGH_CELLS * seed:
            cells, order = min((cells, order), _greedy_order(scopes, sizes, last, seed))
    if cells > _MOST_CELLS:
        raise BudgetError("the network is too wide for the reference eliminator with this evidence")
    return order


def _greedy_order(
    scopes: list[tuple[int, ...]], sizes: Sequence[int], last: set[int], seed: int
) -> tuple[float, list[int]]:
    """Weighted min-fill with the variables of `last` at the end, and the cells of all its joint tables."""
    around: dict[int, set[int]] = defaultdict(set)
    for scope in scopes:
        for variable in scope:
            around[variable].update(other for other in scope if other != variable)
    tie = np.random.default_rng(seed).random(len(sizes)).tolist()
    weight = sizes if seed % 2 == 0 else [1] * len(sizes)

    def cost(variable: int) -> tuple[bool, float, float, int]:
        near = around[variable]
        fill = math.inf
        if len(near) < 40:
            fill = sum(weight[a] * weight[b] for a, b in itertools.combinations(near, 2) if b not in around[a])
        return variable in last, fill, tie[variable], variable

    latest = {variable: cost(variable) for variable in around}
    heap = sorted(latest.values())
    order, cells = [], 0
    while heap:
        entry = heapq.heappop(heap)
        variable = entry[-1]
        if latest.get(variable) != entry:
            continue
        del latest[variable]
        near = around.pop(variable)
        order.append(variable)
        cells += sizes[variable] * math.prod(sizes[other] for other in near)
        if cells > _MOST_CELLS:
            return math.inf, order
        changed = set(near)
        for other in near:
            around[other].discard(variable)
            for new in near - around[other] - {other}:
                changed |= around[other] & around[new]
                around[other].add(new)
        for other in changed - {variable}:
            latest[other] = cost(other)
            heapq.heappush(heap, latest[other])
    return cells, order
