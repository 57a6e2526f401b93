"""Which of the runtime's routines a machine program uses, and with which features."""

from collections.abc import Mapping

from cgcompile.arithmetic.log import LOG
from cgcompile.arithmetic.record import Number
from cgcompile.machine.nodes import Kind
from cgcompile.machine.operations import Clear, Function, Interpret, Replay, each
from cgcompile.machine.program import MachineProgram, Passes

SEARCH, SELF_TEST, CONVERTER = "search", "self_test", "converter"  # each is several functions, measured together
HELPERS = "helpers"  # the C compiler's own routines, for what the processor cannot do
PRIORS = "cgc_weigh_priors"
TIMES = "times"  # stands for the walker, where the features that its times depend on are asked for

# The features that add much to a routine. For any other, the largest size that was seen serves.
_FEATURES = {
    "cgc_observe": "checks soft",
    "cgc_explain": "drops",
    "cgc_plain_posteriors": "drops",
    "cgc_wide_posteriors": "drops",
    "cgc_plain_sweep": "maxima packs rows",
    "cgc_wide_sweep": "maxima packs rows",
    "cgc_sweep_dot": "packs",
    "cgc_sweep_scale": "packs rows",
    "cgc_wide_scale": "packs rows",
    "cgc_plain_walk": "maxima extras",
    "cgc_wide_walk": "maxima extras",
    "cgc_replay": "maxima",
    "NAME_forget": "soft",
    SEARCH: "soft long_costs",
    SELF_TEST: "soft several",
    HELPERS: "search long_costs real filter",
    TIMES: "maxima packs",
}
_SWEEPS = {Kind.DOT: "cgc_sweep_dot", Kind.SCALE: "cgc_sweep_scale"}


def arithmetic_key(number: Number) -> str:
    """The section of the measurements that is about this number type."""
    return number.fastest.name


def entry_name(passes: Passes, role: str) -> str:
    """The routine that runs a query's pass in one arithmetic. Queries with the same result have the same code."""
    return "step" if passes.query.takes_belief else f"{role}_{passes.query.result.struct}"


def features(program: MachineProgram, name: str, passes: Passes | None = None) -> frozenset[str]:
    """The features of a routine, or of one that begins `passes`."""
    switches, least = program.switches, passes.plan.thresholds if passes else None
    compares = program.interface.job.options.self_test or program.converters  # all that logarithms use floats for
    by_address = program.number.walks_by_address(program.interface.job.target)
    present = {
        "drops": switches["DROPS_STATES"],
        "checks": switches["CHECKS_INPUTS"],
        "soft": switches["SOFT_INPUTS"],
        "maxima": switches["MAXIMA"],
        "packs": switches["PACKING"],
        "rows": switches["PACKING"] > 1,
        "extras": switches["LOOPS"] or switches["WIDE_SCALES"] or (by_address and switches["KINDS"] & ~(1 << Kind.DOT)),
        "search": program.search,
        "real": program.number.is_real and (program.number.wide is not LOG or compares),
        "filter": program.belief,
        "several": len(program.interface.queries) > 1,
        "long_costs": program.search and program.search.plan.space.costs.bytes > 4,
        "rerun": least and least.can_fail,
        "tallies": least and least.checks_tallies,
    }
    wanted = _FEATURES.get(name, "") if passes is None else "soft rerun tallies" if name.startswith("plain") else "soft"
    return frozenset(feature for feature in wanted.split() if present[feature])


def entries(passes: Passes) -> list[str]:
    """The routines that begin a query, the public one first."""
    roles = ["plain"] * bool(passes.plan.thresholds) + ["wide"] * passes.plan.needs_wide
    return [entry_name(passes, role) for role in roles]


def called_by(function: Function, program: MachineProgram) -> set[str]:
    """The routines that generated code calls."""
    role = program.number.fastest.role
    names: Mapping[type, str] = {Interpret: f"cgc_{role}_walk", Replay: "cgc_replay", Clear: f"cgc_{role}_clear"}
    return {names[type(operation)] for operation, _, _ in each(function.body) if type(operation) in names}


def public(program: MachineProgram) -> list[str]:
    """The routines that the header declares, but for the queries' own. One that is there twice is listed twice."""
    interface, job = program.interface, program.interface.job
    there = {
        "NAME_is": 1,
        "NAME_observe": 1,
        "NAME_forget": 1,
        **dict.fromkeys(("NAME_observe_likelihood", "NAME_observe_log_likelihood"), interface.takes_likelihoods),
        "NAME_observe_reading": len(interface.reading_units),
        "NAME_posterior": interface.has_posteriors,
        "NAME_chosen": interface.explains,
        **dict.fromkeys(("NAME_init", "NAME_init_from", "NAME_save_belief", "NAME_load_belief"), bool(job.transition)),
        "NAME_mpe_limited": any(passes.query.can_search for passes in program.passes),
        SEARCH: bool(program.search),
        SELF_TEST: job.options.self_test,
        CONVERTER: len(program.converters),
    }
    return [name for name, count in there.items() for _ in range(count)]


def absent(program: MachineProgram) -> set[str]:
    """Routines that others may call, but which this program's switches take out."""
    switches, number = program.switches, program.number
    walked = {kind for kind in Kind if switches["KINDS"] >> kind & 1}
    general = not number.walks_by_address(program.interface.job.target) or not walked.isdisjoint((Kind.SUM, Kind.MAX))
    needed = {
        **{name: kind in walked for kind, name in _SWEEPS.items()},
        **dict.fromkeys(("cgc_plain_best", "cgc_wide_best", "cgc_explain"), switches["MAXIMA"]),
        f"cgc_{number.fastest.role}_sweep": general,
        "cgc_wide_scale": switches["WIDE_SCALES"],
        "cgc_advance": switches["ODOMETER"],
        "cgc_rescale": switches["RESCALES"],
        "cgc_coded_log_rows": switches["PACKING"],
        "cgc_unpack": switches["PACKING"] > 1,
        "cgc_tallies_reach": switches["CHECKS_TALLIES"],
        "cgc_open_format_1": program.belief and program.belief.constants["ONE_WHOLE_PART"],
        "cgc_sense": switches["SENSORS"],
        PRIORS: program.has_priors,
    }
    return {name for name, is_needed in needed.items() if not is_needed}
