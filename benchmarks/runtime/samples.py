"""Small made-up models that between them use every routine of the runtime, with and without each feature.

They are assembled without the cost model, which cannot be used until they have been measured.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cgcompile.arithmetic.log import logarithmic
from cgcompile.arithmetic.long import lengthened
from cgcompile.bnb.costs import Costs
from cgcompile.bnb.plan import SearchPlan, Space
from cgcompile.budget.planner import Planner
from cgcompile.c.render import library
from cgcompile.etree.strategy import no_meter
from cgcompile.machine.assemble import Design, assemble
from cgcompile.machine.chunks import can_unroll
from cgcompile.machine.fast_pass import UNROLLED
from cgcompile.machine.interface import Interface
from cgcompile.machine.program import MachineProgram
from cgcompile.machine.sweeps import Kind
from cgcompile.model.job import Job
from cgcompile.model.network import Network, Table, TemporalTable, Variable
from cgcompile.model.options import Options
from cgcompile.model.tuning import Tuning
from cgcompile.queries import QUERIES
from cgcompile.schedule.language import Statement
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.factors import Factor, key

EVERY_QUERY = ("pe", "posteriors", "mpe", "map")
SOFT = ("v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9")
_SENSED = {"soft": SOFT, "gaussian": "g=v9:1/0.5,-1000000/0.001,3/2"}  # one mean is so large that it needs a lift
_IN_PLACE = {"long": lengthened, "log": logarithmic}  # the arithmetics that can stand in for a number type's own


@dataclass(frozen=True)
class Sample:
    """A model, by what it has."""

    queries: tuple[str, ...] = ("pe", "posteriors")
    drops: bool = False
    packing: int = 0
    rerun: int = 0  # 1 for a test of P(e), 2 for a test of the tallies too
    tape: bool = False
    lean: bool = False  # whether its walker has only the code that nearly all need
    search: int = 0  # the bytes of its costs
    carried: int = 0  # binary variables of a filter's belief
    options: dict[str, Any] = field(default_factory=dict, hash=False)


def _network(sample: Sample) -> Network:
    """Twelve variables with two parents each. The last may have states that never occur, and few distinct rows."""
    rng = np.random.default_rng(0)
    sizes = [2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 12]
    tables = []
    for child, size in enumerate(sizes):
        scope = (*range(max(child - (4 if child == 11 and sample.packing else 2), 0), child), child)
        tables.append(Table(scope, rng.dirichlet(np.ones(size), [sizes[parent] for parent in scope[:-1]])))
    rows = tables[-1].values.reshape(-1, 12)
    rows[:, : 2 * sample.drops] = 0
    rows /= rows.sum(axis=1, keepdims=True)
    if sample.packing == 2:
        rows[:] = rows[rng.integers(2, size=len(rows) // 4).repeat(4) + np.arange(len(rows)) % 4]
    elif sample.packing == 1:
        rows[:] = rows[0]
        rows[:, 2:] = rng.permuted(rows[:, 2:], axis=1)
    variables = tuple(Variable(f"v{at}", tuple(map(str, range(size)))) for at, size in enumerate(sizes))
    temporal = (TemporalTable(v, ((v, 1),), np.array([[0.9, 0.1], [0.2, 0.8]])) for v in range(sample.carried))
    return Network("m", variables, tuple(tables), temporal=tuple(temporal))


def program(sample: Sample, target: str, number: str, arithmetic: str) -> MachineProgram:
    """A sample's program, with all its statements on the walker but for one on any tape."""
    options = {"queries": sample.queries, "target": target, "number": number, "effort": "low", "ram": "1M"}
    options |= {"method": "branch-and-bound"} if sample.search else {}
    job = Job.of(_network(sample), Options.of(**options | sample.options))
    domains, tuning = Domains.of(job), Tuning(most_code=1, chunk=1000, arena_weight=0)
    search = None
    if sample.search:
        costs = Costs.of(job, domains)
        vars(costs)["_format"] = (sample.search, 8 * sample.search - 16)
        space = Space.of(job, costs, no_meter)
        search = SearchPlan(space, space.table_words + 1000)
    plans = []
    for name in job.queries:
        if not (search and QUERIES[name].can_search):
            least = [0, -np.inf, -np.inf][sample.rerun], [0, 0, -np.inf][sample.rerun]
            problem = replace(QUERIES[name].pose(job, domains), least=least[0], least_joint=least[1])
            problem = replace(problem, exponent=-12345 * bool(sample.rerun))
            plan = Planner.of(job, domains, problem, tuning, no_meter).plan(tuning)
            if sample.rerun == 2:
                plan = replace(plan, problem=replace(problem, priors=(Factor((key(0),), np.array([1, 0.3, 0.7])),)))
            plans.append(replace(plan, number=_IN_PLACE[arithmetic](plan.number)) if arithmetic != number else plan)
    design = Design(Interface(job), domains, tuning, tuple(plans), search)  # with just the arithmetic asked for
    steps = [one for one in design.plans[0].schedule.steps if isinstance(one, Statement)] if design.plans else []
    forms = dict.fromkeys(filter(can_unroll, steps[:2]), UNROLLED) if sample.tape and not design.is_native else {}
    built = assemble(design, forms, 0.0 if sample.packing else np.inf)
    assert (built.switches["PACKING"], built.switches["DROPS_STATES"]) == (sample.packing, sample.drops)
    kinds = [Kind.DOT] if sample.lean else [kind for kind in Kind if kind < Kind.CLEAR]
    walker = {"KINDS": sum(1 << kind for kind in kinds), "ODOMETER": 1, "LOOPS": int(not sample.lean)}
    walker["WIDE_SCALES"] = int((design.is_native or arithmetic == "long") and not sample.lean)
    return replace(built, switches={**built.switches, **walker, "RESCALES": int(design.is_native and not sample.lean)})


def files(built: MachineProgram, large: bool) -> dict[str, str]:
    """A program's C. If `large`, it has the types and offsets of a much larger model."""
    text, _ = library(built)
    if large:
        avr = built.interface.job.target.family == "avr"
        most = "uint16_t" if avr else "uint32_t"
        text["m.c"] = re.sub(r"uint\d+_t (cgc_(slot|listing|place|prior_place|link)_t;)", r"uint16_t \1", text["m.c"])
        text["m.c"] = re.sub(
            r"uint\d+_t (cgc_(count|stride|index|address|offset|code_offset)_t;)", most + r" \1", text["m.c"]
        )
        text["m.h"] = text["m.h"].replace("uint8_t m_state_t;", "uint16_t m_state_t;")
        start, end = text["m.h"].index("} m_evidence_t;"), text["m.h"].index("} m_workspace_t;")
        longer = re.sub(
            r"\[(\d\d+|[2-9])\];", lambda length: f"[{int(length[1]) + (70 if avr else 4321)}];", text["m.h"][start:end]
        )
        text["m.h"] = text["m.h"][:start] + longer + text["m.h"][end:]
    return text


_TESTED = {"self_test": True, "bounds": {"v0": [0, 1.5, 3]}}
_APART = {"clusters": ["v0,v1,v2", "v3"]}
_ALL = {"queries": EVERY_QUERY, "drops": True, "packing": 2, "rerun": 2, "tape": True}
STATIC = {
    "plain": Sample(tape=True, lean=True),
    "rerun": Sample(drops=True, packing=1, rerun=1),
    "tallies": Sample(("posteriors",), rerun=2, options=_TESTED),
    "soft": Sample(rerun=2, options=_SENSED),
    "maxima": Sample(("mpe",), tape=True),
    "hard": Sample(**_ALL, options=_TESTED),
    "all": Sample(**_ALL, options=_TESTED | _SENSED),
    "search": Sample(("mpe",), drops=True, search=4),
    "long search": Sample(("mpe",), drops=True, search=8),
    "soft search": Sample(("mpe", "pe"), drops=True, search=8, options=_SENSED),
}
LONG = {
    "filter": Sample(tape=True, carried=1),
    "hard filter": Sample(drops=True, packing=2, tape=True, carried=1, options=_TESTED),
    "soft filter": Sample(drops=True, packing=1, tape=True, carried=1, options=_TESTED | _SENSED),
    "parted filter": Sample(drops=True, packing=1, tape=True, carried=5, options=_TESTED | _SENSED | _APART),
    "all": STATIC["all"],
    "soft search": STATIC["soft search"],
}
LOG = {name: sample for name, sample in STATIC.items() if not sample.search and "soft" not in sample.options}
SECTIONS = {"f32": STATIC, "f64": STATIC, "int": STATIC, "long": LONG, "log": LOG}  # by arithmetic
