"""A network with its options resolved: names become variable numbers, and defaults become values."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from cgcompile.model import limits
from cgcompile.model.errors import OptionError, nearest
from cgcompile.model.gaussian import with_given_sensors
from cgcompile.model.interval_names import contradicted_state
from cgcompile.model.network import Network
from cgcompile.model.options import Options
from cgcompile.model.parts import Parts, independent_parts
from cgcompile.model.targets import TARGETS, Target
from cgcompile.model.temporal import Transition, transition


@dataclass(frozen=True)
class Job:
    """What to compile. Each set of variables is in file order."""

    network: Network
    options: Options
    inputs: tuple[int, ...]
    required: tuple[int, ...]
    soft: tuple[int, ...]  # with the sensors, which come last
    sensors: tuple[int, ...]  # the inputs that are Gaussian
    required_sensors: tuple[int, ...]  # these are not among `required`, as a reading does not fix their state
    outputs: tuple[int, ...]
    queries: tuple[str, ...]
    order: tuple[int, ...] | None  # over `network.factored`
    target: Target
    number: str
    transition: Transition | None  # of a dynamic network, whose one query is "filter"
    parts: Parts | None  # of its belief
    bounds: Mapping[int, tuple[float, ...]]  # of the inputs that take raw readings

    @classmethod
    def of(cls, network: Network, options: Options) -> Job:
        """Resolve `options` against `network`. What is required, soft or given as Gaussian is an input as well."""
        target = TARGETS[options.target]
        number = options.number or target.number
        if number == "f64" and target.family == "avr":
            raise OptionError(f"{target.name} has no 64-bit double: use f32 or int")
        digest = network.digest
        network, added = with_given_sensors(network, options.gaussian)
        step = transition(network, options.slices, number, digest)
        if step and (options.order is not None or {"mpe", "map"} & set(options.queries)):
            raise OptionError("a dynamic network compiles to a filter, which has no mpe, map or given order")
        if options.clusters and not step:
            raise OptionError("clusters is for a filter, and this network has no temporal arcs or slices")
        past = step.past if step else frozenset()

        def chosen(option: str) -> tuple[int, ...]:
            patterns = getattr(options, option)
            if patterns is None:
                return tuple(variable for variable in range(len(network.variables)) if variable not in past)
            return select(network, patterns, option, past)

        needed, soft = chosen("required"), chosen("soft")
        inputs = tuple(sorted({*chosen("inputs"), *needed, *soft, *added}))
        required, outputs = (tuple(v for v in own if v in network.discrete) for own in (needed, chosen("outputs")))
        sensors = tuple(variable for variable in inputs if variable not in network.discrete)
        parts = independent_parts(step, inputs, required, outputs) if step else None
        if step and parts and options.clusters:
            parts = parts.cut_by(_clusters(network, options.clusters, step))
        return cls(
            network=network,
            options=options,
            inputs=inputs,
            required=required,
            soft=tuple(sorted({*soft, *sensors})),
            sensors=sensors,
            required_sensors=needed[len(required) :],
            outputs=outputs,
            queries=("filter",) if step else tuple(dict.fromkeys(options.queries)),
            order=None if options.order is None else _order(network, options.order),
            target=target,
            number=number,
            transition=step,
            parts=parts,
            bounds=_bounds(network, options.bounds, inputs),
        )

    @property
    def whole(self) -> Network:
        """The network that is compiled: plain tables only, with any variables of its own after the user's."""
        return self.transition.network if self.transition else self.network.factored

    @property
    def weight_reach(self) -> int:
        """How far from zero the binary exponent of a soft input's likelihood can be. All of them get added up."""
        share = limits.WEIGHT_OCTAVES // max(len(self.soft), 2)
        return min(share, limits.EXPLAINED_WEIGHT_OCTAVES) if "mpe" in self.queries else share

    @property
    def ram(self) -> int | None:
        """The RAM budget: the one given, else what the named chip has."""
        return self.target.ram if self.options.ram is None else self.options.ram

    @property
    def flash(self) -> int | None:
        """The flash budget: the one given, else what the named chip has."""
        return self.target.flash if self.options.flash is None else self.options.flash


def select(network: Network, patterns: Sequence[str], option: str, past: frozenset[int]) -> tuple[int, ...]:
    """The variables that names or glob patterns choose, outside the `past`."""
    chosen = (matches for word in patterns for _, matches in _matches(network, word, option, past))
    return tuple(sorted(set[int]().union(*chosen)))


def _matches(network: Network, word: str, option: str, past: frozenset[int]) -> Iterator[tuple[str, set[int]]]:
    """Each pattern of a word, with what it chooses. An exact name wins over a pattern."""

    def matching(pattern: str) -> set[int]:
        if pattern in network.index:
            return {network.index[pattern]}
        pattern = unicodedata.normalize("NFC", pattern)  # as the readers have it
        for name, reason in network.left_out.items():
            if name == pattern or (option != "outputs" and fnmatchcase(name, pattern)):
                raise OptionError(f"{option}: {name!r} {reason}")
        return {position for name, position in network.index.items() if fnmatchcase(name, pattern)}

    # A comma separates names, unless it is part of one.
    for pattern in [word] if matching(word) else [part.strip() for part in word.split(",") if part.strip()] or [word]:
        if not (matches := matching(pattern)):
            raise OptionError(f"{option}: no variable matches {pattern!r} ({nearest(pattern, network.index)})")
        if matches <= past:
            raise OptionError(f"{option}: {pattern!r} is in the previous slice; name its current variable")
        if option == "outputs" and min(matches) not in network.discrete:
            raise OptionError(f"outputs: {pattern!r} is continuous, so it can only be an input")
        yield pattern, matches - past


def _clusters(network: Network, words: Sequence[str], step: Transition) -> list[tuple[int, ...]]:
    clusters: list[tuple[int, ...]] = []
    seen: set[int] = set()
    for word in words:
        cluster: set[int] = set()
        for pattern, matches in _matches(network, word, "clusters", step.past):
            if matches.isdisjoint(step.current):
                raise OptionError(f"clusters: {pattern!r} is not carried from one step to the next; leave it out")
            cluster |= matches.intersection(step.current)
        for variable in sorted(cluster & seen):
            raise OptionError(f"clusters: {network.variables[variable].name!r} is in two groups")
        seen |= cluster
        clusters.append(tuple(sorted(cluster)))
    return clusters


def _bounds(network: Network, given: Sequence[str], inputs: Sequence[int]) -> dict[int, tuple[float, ...]]:
    bounds = {variable: own for variable in inputs if (own := network.variables[variable].bounds)}
    for text in given:
        name, _, numbers = text.rpartition("=")
        if network.index.get(name) not in inputs:
            names = (network.variables[variable].name for variable in inputs)
            raise OptionError(f"bounds: {name or text!r} is not an input ({nearest(name or text, names)})")
        if network.index[name] not in network.discrete:
            raise OptionError(f"bounds: {name!r} is a Gaussian sensor, which takes its readings as they are")
        count = network.sizes[network.index[name]] + 1
        try:
            edges = tuple(map(float, numbers.split(",")))
        except ValueError:
            edges = ()
        if len(edges) != count or not all(low < high for low, high in itertools.pairwise(edges)):
            raise OptionError(
                f"bounds: {name!r} needs {count} rising numbers with commas between; -inf and inf may be used"
            )
        states = network.variables[network.index[name]].states
        if (state := contradicted_state(states, edges)) is not None:
            raise OptionError(
                f"bounds: state {states[state]!r} of {name!r} would take the readings from {edges[state]:g} to "
                f"{edges[state + 1]:g}, against its name; bounds follow the order of the states, in the names' unit "
                "or a power of 1000 times it"
            )
        bounds[network.index[name]] = edges
    return dict(sorted(bounds.items()))


def _order(network: Network, names: Sequence[str]) -> tuple[int, ...]:
    factored = network.factored
    for name, count in Counter(names).items():
        if name not in factored.index:
            raise OptionError(f"order: unknown variable {name!r} ({nearest(name, network.index)})")
        if count > 1:
            raise OptionError(f"order: {name!r} is listed {count} times")
    rank = {factored.index[name]: float(position) for position, name in enumerate(names)}
    missing = [network.variables[variable].name for variable in network.discrete if variable not in rank]
    if missing:
        raise OptionError(f"order must list every variable; it lacks {len(missing)}, such as {missing[0]!r}")
    for table in factored.tables:
        if table.scope and table.scope[-1] not in rank:
            # An unlisted helper or sensor follows its cause. That of a leak has none, and goes first.
            rank[table.scope[-1]] = rank[table.scope[-2]] + 0.5 if len(table.scope) > 1 else -1.0
    return tuple(sorted(rank, key=rank.__getitem__))
