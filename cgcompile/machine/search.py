"""A planned search as the constants, types and memory that its C defines."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cgcompile.bnb.costs import FIRST_ROOT_BITS
from cgcompile.bnb.plan import HEADER_WORDS, SearchPlan
from cgcompile.bnb.structs import Structs
from cgcompile.machine.data import Array, Record
from cgcompile.machine.structs import BYTE, Member, Scalar, Struct, alignment_of, unsigned, width
from cgcompile.machine.symbols import Symbols
from cgcompile.machine.workspace import wide_number

_HOST_BLOCK, _CHIP_BLOCK = 256, 16  # cells of a table that the search works on at once; each costs RAM for an offset
_structs = lru_cache(maxsize=1)(Structs.of)  # a budget tries many arenas for one space


@dataclass(frozen=True)
class SearchProgram:
    """What the runtime's cgc_bnb_ headers need defined."""

    plan: SearchPlan
    constants: Mapping[str, str]  # their CGC_BNB_ macros
    types: tuple[Scalar | Struct, ...]
    arrays: Mapping[str, Array]  # by what follows cgc_bnb_ in the name that they use
    memory: Struct


def search_program(plan: SearchPlan, symbols: Symbols) -> SearchProgram:
    """The search's part of a machine program."""
    structs, costs, arrays = _structs(plan.space), plan.space.costs, symbols.arrays
    scalars = _scalars(plan, symbols)
    about = f"-log2 of the entries of the model's tables, with {costs.fraction_bits} fraction bits."
    lists = {
        "scopes": (structs.scopes, "Each table's nodes, deepest first."),
        "holders": (structs.holders, "The tables over each node."),
        "contexts": (structs.contexts, "The context of each node with a cache."),
    } | ({"soft": (structs.soft, "The node of each soft input.")} if structs.soft else {})
    defined = {
        "costs": arrays.integers("distinct costs", structs.palette, about, costs.bytes),
        "roots": arrays.entries("roots", costs.roots, "The probability of each power of two of cost."),
        "codes": arrays.integers("cost codes", structs.codes, "The tables' cells, as places among the costs."),
        **{stem: arrays.integers(stem, np.array(numbers or [0]), text) for stem, (numbers, text) in lists.items()},
        "nodes": _nodes(structs, scalars, symbols),
        "factors": _factors(plan, scalars["code_offset"], symbols),
    }
    types = (*scalars.values(), defined["nodes"].type, defined["factors"].type)
    return SearchProgram(plan, _constants(plan), types, defined, search_memory(plan, symbols))


def _scalars(plan: SearchPlan, symbols: Symbols) -> dict[str, Scalar]:
    structs = _structs(plan.space)
    sizes = {
        "cost": plan.space.costs.bytes,
        "address": width(plan.words + 1),
        "offset": width(max(max(node) for node in structs.nodes) + 1),
        "code_offset": width(max(len(structs.codes), len(structs.scopes)) + 1),
        "link": width(max(len(structs.nodes), symbols.first_digit) + 1),
    }
    return {kind: Scalar(f"cgc_{kind}_t", size) for kind, size in sizes.items()}


def _nodes(structs: Structs, scalars: Mapping[str, Scalar], symbols: Symbols) -> Array:
    offset, link = scalars["offset"], scalars["link"]
    members = (
        Member(offset, "first_state", None, "in unary and alive"),
        Member(offset, "first_score", None, "in paid and scores"),
        Member(offset, "first_holder", None, "in cgc_bnb_holders"),
        Member(offset, "first_context", None, "in cgc_bnb_contexts"),
        Member(offset, "solution", None, "in solutions"),
        Member(offset, "holders"),
        Member(link, "context", None, "its number of nodes, if it has a cache"),
        Member(link, "end", None, "the node after its subtree"),
        Member(link, "variable", None, "in cgc_variables"),
        Member(symbols.interface.state, "states"),
        Member(BYTE, "last", None, "whether it is its parent's last child"),
        Member(BYTE, "cached", None, "zero for a dead cache"),
    )
    about = "Nodes are numbered depth first, so a node's first child follows it, and its next sibling is its end."
    named = [(0, "the root"), *((symbols.key_slot(v).value - 1, symbols.name(v)) for v in structs.variables)]
    records = tuple(
        Record((*node[:-3], position, *node[-3:]), f"{number}: {name}")
        for number, (node, (position, name)) in enumerate(zip(structs.nodes, named, strict=True))
    )
    return Array("search nodes", Struct("cgc_bnb_node_t", members, about), records)


def _factors(plan: SearchPlan, offset: Scalar, symbols: Symbols) -> Array:
    members = (
        Member(offset, "first_code"),
        Member(offset, "cells"),
        Member(offset, "scope", None, "in cgc_bnb_scopes"),
        Member(offset, "arity"),
    )
    pairs = zip(_structs(plan.space).tables, plan.space.costs.factors, strict=True)
    records = tuple(Record(tuple(table), f"table of {symbols.table_label(factor)}") for table, factor in pairs)
    return Array("search factors", Struct("cgc_bnb_factor_t", members), records or (Record((0, 0, 0, 0)),))


def _limits(plan: SearchPlan) -> tuple[int, int, int]:
    """The states of all nodes, the most variables in a mini-bucket, and the cells of a block."""
    last = _structs(plan.space).nodes[-1]
    block = _CHIP_BLOCK if plan.space.job.target.is_chip else _HOST_BLOCK
    return last.first_state + last.states, min(plan.ibound, plan.space.tree.width + 1), block


def _constants(plan: SearchPlan) -> dict[str, str]:
    structs, costs, (states, ibound, block) = _structs(plan.space), plan.space.costs, _limits(plan)
    sizes = {
        "NODES": len(structs.nodes),
        "FACTORS": len(structs.tables),
        "STATES": states,
        "STATE_BITS": max(max(node.states for node in structs.nodes) - 1, 1).bit_length(),
        "ARENA": plan.words,
        "IBOUND": ibound,
        "FIRST_CELLS": plan.first_cells,
        "MOST_CELLS": plan.most_cells,
        "BLOCK": block,
        "ROOTS": len(costs.roots),
    }
    return {name: f"{size}U" for name, size in sizes.items()} | {
        "FIRST_ROOT": f"((cgc_cost_t)1U << {FIRST_ROOT_BITS + costs.fraction_bits}U)",
        "EXPONENT": f"(INT32_C({abs(costs.problem.exponent)}) * {np.sign(costs.problem.exponent)})",
        "SHIFTS": str(int(plan.space.job.options.mini_buckets == "shifted")),
        "ROUNDS": str(int(plan.has_rounds)),
        "CACHES": str(int(bool(plan.space.cached))),
    }


def search_memory(plan: SearchPlan, symbols: Symbols) -> Struct:
    """The search's part of the workspace, with the widest elements first."""
    structs, job, (states, ibound, block) = _structs(plan.space), plan.space.job, _limits(plan)
    nodes, frames = len(structs.nodes), plan.space.searched.height + 1
    scores = max(node.first_score + node.states for node in structs.nodes)
    arity = max([ibound, *(table.arity for table in structs.tables)])
    scalars = _scalars(plan, symbols) | {"state": symbols.interface.state, "flag": BYTE}
    arrays = [
        ("cost", "arena", plan.words, "tables, messages and the cache"),
        ("cost", "unary", states, "by node and live state: costs that depend on no other node"),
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
        ("address", "offset", block, "by cell of a block"),
        ("state", "count", nodes, "live states"),
        ("state", "alive", states, "by node and live state: the state"),
        ("state", "value", nodes, "the present live state"),
        ("state", "solutions", max(node.solution // nodes + 1 for node in structs.nodes) * nodes, "of open nodes"),
        ("flag", "exact", nodes, "whether the heuristic is exact on a subtree"),
    ]
    members = [Member(unsigned(scalars[kind].bytes), name, length, comment) for kind, name, length, comment in arrays]
    if job.soft:
        count = sum(symbols.sizes[variable] for variable in job.soft)
        members.append(Member(wide_number(symbols.interface, symbols.number), "weights", count, "the likelihoods"))
    members.sort(key=lambda member: -alignment_of(member.type, job.target))
    return Struct("NAME_memory_t", tuple(members), "The part of the workspace that branch and bound uses.")
