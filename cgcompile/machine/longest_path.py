"""The most time that one call of a query can take: every loop run in full, and then any rerun."""

from cgcompile.machine import routines
from cgcompile.machine.cost import CostModel, Time
from cgcompile.machine.operations import Call, Clear, Function, Interpret, Replay, each
from cgcompile.machine.program import MachineProgram, Passes
from cgcompile.queries.record import POSTERIORS, STATES

# The routines were timed with the worst operands that we know, for one model's types. Another's can need an
# instruction or two more in a loop, and the C compiler adds a move here and there to generated code.
_MARGIN = 1.08
_COMPARISONS = 4  # of floats, in the function that begins a query. In software, each takes less than an addition


def longest_path(program: MachineProgram, passes: Passes, costs: CostModel) -> Time:
    """The time of the longest path through a query."""
    total = fast_pass(program, passes, costs)
    if passes.wide:
        total += costs.of_walk(program.nodes[passes.wide.first : passes.wide.end], "wide")
    names = routines.entries(passes)
    for name in names:
        role = "plain" if name.startswith("plain") else "wide"
        size = costs.measured.routine(name, routines.features(program, name, passes)).bytes
        total += Time(size * costs.core.time_a_byte) + _evidence(program, role, costs)
        if role == "plain":
            total += _test(program, passes, costs)
    # If both passes run only the second writes a result, and that takes longer than the first would.
    total += _result(program, passes, "wide" if passes.plan.needs_wide else "plain", costs)
    return Time(total.instructions * _MARGIN, total.multiply_adds)


def reading_time(program: MachineProgram, costs: CostModel) -> float:
    """The most instructions that recording one sensor's reading takes. It passes over the inputs before that sensor."""
    job = program.interface.job
    total = costs.event("reading") + costs.event("input before a sensor", len(job.inputs))
    total += costs.event("density", max(job.network.sizes[sensor] for sensor in job.sensors))
    return total.instructions * _MARGIN


def fast_pass(program: MachineProgram, passes: Passes, costs: CostModel) -> Time:
    """The time of a query's fast pass alone."""
    role, known = program.number.fastest.role, dict[Function, Time]()

    def of(function: Function) -> Time:
        if function not in known:
            total = costs.of_call(function)
            for operation, times, _ in each(function.body):
                if isinstance(operation, Call):
                    total += of(operation.function) * times
                elif isinstance(operation, Clear):
                    total += costs.of_clearing(operation.cells, role) * times
                elif isinstance(operation, Interpret):
                    total += costs.of_walk(program.nodes[operation.first : operation.end], role) * times
                elif isinstance(operation, Replay) and program.tape:
                    total += costs.event("tape") + costs.of_tape(program.tape.steps[operation.first : operation.end])
            known[function] = total
        return known[function]

    return of(passes.fast) if passes.fast else Time()


def _evidence(program: MachineProgram, role: str, costs: CostModel) -> Time:
    """Checking the evidence, and setting the registers and the likelihoods."""
    job, sizes = program.interface.job, program.domains.sizes
    dropping = [variable for variable in job.inputs if sizes[variable] < job.network.sizes[variable]]
    total = costs.event("observe") + costs.event(
        "input" if program.switches["CHECKS_INPUTS"] else "bare input", len(job.inputs)
    )
    total += costs.event("checked input", len({*dropping, *job.required}))
    total += costs.event("kept state", sum(sizes[variable] for variable in dropping))
    total += costs.event("register", program.switches["ZEROED"] + 1 - len(job.inputs))  # two for starting the loop
    if job.soft:  # the inputs are gone through twice more
        total += costs.event("variable", 2 * len(job.inputs)) + costs.event(f"{role} soft input", len(job.soft) + 1)
        total += costs.event(f"{role} likelihood", program.interface.likelihood_count) + Time(0, len(job.soft) + 1)
    return total


def _test(program: MachineProgram, passes: Passes, costs: CostModel) -> Time:
    """Deciding whether a plain pass can be trusted."""
    total = Time() if costs.native else costs.event("tape add", _COMPARISONS)
    if passes.plan.thresholds and passes.plan.thresholds.checks_tallies:
        tallies = passes.plan.schedule.tallies.values()
        total += costs.event("variable", len(program.interface.variables)) + costs.event(
            "tested tally", len(tallies) + 1
        )
        total += costs.event("tested cell", sum(tally.cells for tally in tallies))
    return total


def _result(program: MachineProgram, passes: Passes, role: str, costs: CostModel) -> Time:
    """Writing the result, and a filter's belief."""
    interface = program.interface
    total = costs.event("wide export", (role == "wide") + bool(interface.job.soft))
    total += Time(costs.core.call.instructions * passes.rescales)
    if passes.priors:
        count = len(passes.priors.items)
        total += costs.event("priors") + costs.event("prior", count) + Time(costs.core.call.instructions, count)
    if passes.query.result == STATES:
        total += costs.event("explained variable", len(interface.variables) + 1)
    if passes.query.result == POSTERIORS:
        states, kept = interface.job.network.sizes, program.domains.sizes
        total += costs.event("variable", len(interface.output_places) - len(interface.outputs))
        total += costs.event(f"{role} outputs") + costs.event(f"{role} output", len(interface.outputs))
        total += costs.event(f"{role} posterior", interface.posterior_count) + Time(0, interface.posterior_count)
        total += costs.event("spread state", sum(states[v] + 1 for v in interface.outputs if kept[v] < states[v]))
    if passes.query.takes_belief:
        cells = sum(interface.part_cells)
        total += costs.event("belief") + costs.event("belief part", len(interface.part_cells))
        total += costs.event("belief cell", cells) + costs.event("carried variable", len(interface.carried))
        total += Time(0, cells + 2)
    return total
