"""A planned search as the constants, types and memory that its C defines."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from cgcompile.bnb.costs import FIRST_ROOT_BITS
from cgcompile.bnb.plan import HEADER_WORDS, SearchPlan
from cgcompile.bnb.structs import Structs
from cgcompile.machine.arrays import Array
from cgcompile.machine.context import Context
from cgcompile.machine.layouts import struct_bytes, unsigned
from cgcompile.machine.storage import width

RUNTIME = tuple(f"bnb_{part}" for part in ("costs", "tables", "shift", "buckets", "cache", "search"))
_HOST_BLOCK, _CHIP_BLOCK = 256, 16
_structs = lru_cache(maxsize=1)(Structs.of)  # a budget tries many arenas for one space


class Member(NamedTuple):
    """An array of the search's part of the workspace."""

    type: str
    alignment: int
    bytes: int  # of one element
    name: str
    length: int
    comment: str


class SearchImage:
    """Making one adds its arrays to the context's."""

    def __init__(self, plan: SearchPlan, context: Context) -> None:
        self.plan, self.context = plan, context
        self.job, self.costs = plan.space.job, plan.space.costs
        self.structs = structs = _structs(plan.space)
        self.block = _HOST_BLOCK if self.job.target.family == "host" else _CHIP_BLOCK
        self.states = structs.nodes[-1].first_state + structs.nodes[-1].states
        lists = {
            "scopes": (structs.scopes, "each table's nodes, deepest first"),
            "holders": (structs.holders, "the tables over each node"),
            "contexts": (structs.contexts, "the context of each node with a cache"),
        } | ({"soft": (structs.soft, "the node of each soft input")} if structs.soft else {})
        self.arrays = {
            "costs": self._palette(),
            "roots": context.arrays.entries(self.costs.roots, "the probability of each power of two of cost"),
            "codes": context.arrays.integers("codes", structs.codes, "the tables' cells, as places among the costs")[0],
        } | {
            stem: context.arrays.integers(stem, np.array(numbers or [0]), comment)[0]
            for stem, (numbers, comment) in lists.items()
        }

    def _palette(self) -> str:
        size, palette = self.costs.bytes, self.structs.palette
        array = Array(
            name="cgc_distinct_costs",
            type=unsigned(size),
            count=len(palette),
            comment=f"-log2 of the tables' entries, with {self.costs.fraction_bits} fraction bits",
            items=lambda: [f"0x{cost:X}U" for cost in palette.tolist()],
            data=palette.astype(f"<u{size}").tobytes(),
        )
        self.context.arrays.pool[array.name, array.data] = array
        return array.name

    @cached_property
    def widths(self) -> dict[str, int]:
        """The size of each of the search's integer types."""
        structs = self.structs
        return {
            "cost": self.costs.bytes,
            "address": width(self.plan.words + 1),
            "offset": width(max(max(node) for node in structs.nodes) + 1),
            "code_offset": width(max(len(structs.codes), len(structs.scopes)) + 1),
            "link": width(max(len(structs.nodes), self.context.first_counter) + 1),
        }

    @property
    def constants(self) -> dict[str, str]:
        """The runtime's CGC_BNB_ macros."""
        plan, structs, options = self.plan, self.structs, self.job.options
        sizes = {
            "NODES": len(structs.nodes),
            "FACTORS": len(structs.tables),
            "STATES": self.states,
            "STATE_BITS": max(max(node.states for node in structs.nodes) - 1, 1).bit_length(),
            "ARENA": plan.words,
            "IBOUND": self._arity_limit,
            "FIRST_CELLS": plan.first_cells,
            "MOST_CELLS": plan.most_cells,
            "BLOCK": self.block,
            "ROOTS": len(self.costs.roots),
        }
        return {name: f"{size}U" for name, size in sizes.items()} | {
            "FIRST_ROOT": f"((cgc_cost_t)1U << {FIRST_ROOT_BITS + self.costs.fraction_bits}U)",
            "EXPONENT": f"(INT32_C({abs(self.costs.problem.exponent)}) * {np.sign(self.costs.problem.exponent)})",
            "SHIFTS": str(int(options.mini_buckets == "shifted")),
            "ROUNDS": str(int(plan.has_rounds)),
            "CACHES": str(int(bool(plan.space.cached))),
        }

    @property
    def _arity_limit(self) -> int:
        return min(self.plan.ibound, self.plan.space.tree.width + 1)

    @property
    def rows(self) -> list[tuple[str, str]]:
        """Each node's initialiser, and its name."""
        variables = [(0, "the root")] + [
            (self.context.slot(v) - 1, self.context.label(v)) for v in self.structs.variables
        ]
        return [
            (", ".join(map(str, (*node[:-3], position, *node[-3:]))), label)
            for node, (position, label) in zip(self.structs.nodes, variables, strict=True)
        ]

    @cached_property
    def members(self) -> list[Member]:
        """The search's memory, with the widest elements first."""
        structs, number, job = self.structs, self.context.number, self.job
        nodes, frames = len(structs.nodes), self.plan.space.searched.height + 1
        scores = max(node.first_score + node.states for node in structs.nodes)
        arity = max([self._arity_limit, *(table.arity for table in structs.tables)])
        sizes = self.widths | {"state": self.context.signature.state_bytes, "flag": 1}
        arrays = [
            ("cost", "arena", self.plan.words, "tables, messages and the cache"),
            ("cost", "unary", self.states, "by node and live state: costs that depend on no other node"),
            ("cost", "paid", scores, "by open node and state: the cost of its own tables"),
            ("cost", "scores", scores, "the same, plus the heuristic's bound on the rest"),
            ("cost", "change", max(node.states for node in structs.nodes), "by state: cost on the move"),
            ("cost", "estimate", nodes, "the heuristic's bound on a subtree, in its present context"),
            ("cost", "settled", nodes + 1, "the constant messages of this node and all after it"),
            ("cost", "head", HEADER_WORDS + arity, "the mini-bucket that is being formed"),
            ("cost", "frame_limit", frames, "the stack: what a subproblem must cost less than"),
            ("cost", "frame_least", frames, "the least cost or bound of the states tried"),
            ("cost", "frame_sum", frames, "the bound on the present state"),
            ("link", "frame_node", frames, "the OR node"),
            ("link", "frame_child", frames, "the child that is being solved"),
            ("flag", "frame_solved", frames, "whether a state has come in below the limit"),
            ("address", "address", max(len(structs.tables), 1), "of each factor's table"),
            ("address", "bucket", nodes, "the first table whose deepest node this is"),
            ("address", "sent_end", nodes + 1, "the end of a node's messages, which follow the next node's"),
            ("address", "leaving", nodes, "the list of messages that leave a subtree"),
            ("address", "stride", arity, "by axis"),
            ("address", "offset", self.block, "by cell of a block"),
            ("state", "count", nodes, "live states"),
            ("state", "alive", self.states, "by node and live state: the state"),
            ("state", "value", nodes, "the present live state"),
            ("state", "solutions", max(node.solution // nodes + 1 for node in structs.nodes) * nodes, "of open nodes"),
            ("flag", "exact", nodes, "whether the heuristic is exact on a subtree"),
        ]
        members = [
            Member(unsigned(sizes[kind]), sizes[kind], sizes[kind], name, length, comment)
            for kind, name, length, comment in arrays
        ]
        if job.soft:
            wide = number.wide.value_type.replace("NAME", self.context.signature.name)
            count = sum(self.context.sizes[variable] for variable in job.soft)
            members.append(
                Member(wide, number.wide.cell_alignment, number.wide.cell_bytes, "weights", count, "the likelihoods")
            )
        return sorted(members, key=lambda member: -member.alignment)

    @property
    def memory(self) -> tuple[int, int]:
        """The alignment and the size of the search's memory."""
        members = [(member.alignment, member.bytes * member.length) for member in self.members]
        return members[0][0], struct_bytes(self.job.target, *members)

    @property
    def struct_bytes(self) -> int:
        """The size of the node and factor structs."""
        offset, link, code = (self.widths[kind] for kind in ("offset", "link", "code_offset"))
        state, target = self.context.signature.state_bytes, self.job.target
        node = struct_bytes(target, (offset, 6 * offset), (link, 3 * link), (state, state), (1, 2))
        return node * len(self.structs.nodes) + 4 * code * max(len(self.structs.tables), 1)
