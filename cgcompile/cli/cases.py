"""`cgcompile run --cases`: a row of answers for each row of an evidence log."""

import argparse
import csv
import io
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from cgcompile.api import Model
from cgcompile.cli.common import compiled, note, print_json, read_job
from cgcompile.cli.interrupt import NOTHING_FOUND, interruptible
from cgcompile.host.answers import Result
from cgcompile.host.belief import Belief
from cgcompile.host.evidence import reading_problems
from cgcompile.model.errors import EvidenceError
from cgcompile.model.network import Floats
from cgcompile.readers.log import Log, read_log

_OK = "ok"
_NUMBERS_AT_ONCE = 2**19
_FORMULA = re.compile(r"(?![-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\Z)\s*[-+=@].|[\t\r]", re.DOTALL)


@dataclass(frozen=True)
class _Answers:
    """For some rows: a status, numbers and words. The last two mean nothing unless the status is "ok"."""

    statuses: list[str]
    numbers: Floats
    words: list[list[str]]


class _Table:
    """The columns that a model's queries add to a log, and their values."""

    def __init__(self, model: Model, log: Log, arguments: argparse.Namespace) -> None:
        self.model, self.log, self.threads = model, log, arguments.threads
        job, variables = model.job, model.network.variables
        self.infers = "pe" in job.queries or model.signature.has_posteriors
        self.belief = model.filter() if job.transition else None  # then the rows are steps in time
        self.explained = {
            query: [variables[v].name for v in (job.outputs if query == "map" else job.network.discrete)]
            for query in job.queries
            if query in ("mpe", "map")
        }
        outputs = [variables[variable] for variable in job.outputs if model.signature.has_posteriors]
        self.number_names = ["log10_pe"] * self.infers + [f"P({v.name}={s})" for v in outputs for s in v.states]
        self.step_limit = arguments.step_limit
        self.limited = self.step_limit is not None and "mpe" in job.queries
        self.number_names += ["log10_mpe_bound"] * self.limited + [f"log10_{query}" for query in self.explained]
        self.word_names = ["mpe_proven"] * self.limited
        self.word_names += [f"{query}({name})" for query, names in self.explained.items() for name in names]
        self.problems = dict(log.problems)
        for variable in job.required:
            for row in np.flatnonzero(log.states[:, variable] < 0).tolist():
                self.problems.setdefault(row, f"required input {variables[variable].name!r} is missing")
        self.problems = reading_problems(job, log.readings) | self.problems

    def answer(self, rows: range) -> _Answers:
        states, readings = (array[rows.start : rows.stop] for array in (self.log.states, self.log.readings))
        statuses = [self.problems.get(row, _OK) for row in rows]
        good = np.flatnonzero([status == _OK for status in statuses])
        numbers = np.zeros((len(rows), len(self.number_names)))
        words: list[list[str]] = [[] for _ in rows]
        if self.belief:
            for at in range(len(rows)):
                statuses[at] = self._step(self.belief, rows[at], statuses[at], numbers[at])
        elif self.infers:
            try:
                batch = self.model.infer_batch(states[good], self.threads, readings[good])
                numbers[good, 0] = batch.log10_pe
                numbers[good, 1 : 1 + len(batch.columns)] = batch.posteriors
                for at in good[np.isneginf(batch.log10_pe)].tolist():
                    statuses[at] = "impossible: the model gives this evidence probability zero"
            except EvidenceError:  # some reading is out of reach, which only its own call can tell
                for at in good.tolist():
                    statuses[at] = self._ask(self.model.infer, rows[at], numbers[at])
        for column, query in enumerate(self.explained, start=-len(self.explained)):
            for at in good.tolist():
                try:
                    evidence = self._evidence(rows[at])
                    best = self.model.mpe(evidence, self.step_limit) if query == "mpe" else self.model.map(evidence)
                    if query == "mpe" and self.limited:
                        numbers[at, -len(self.explained) - 1] = best.log10_bound
                        words[at].insert(0, "yes" if best.proven else "no")
                        statuses[at] = statuses[at] if best.states else NOTHING_FOUND
                    numbers[at, column] = best.log10_p
                    words[at] += best.states.values()
                except EvidenceError as error:
                    statuses[at] = str(error)
        return _Answers(statuses, numbers, words)

    def _ask(self, query: Callable[[dict[str, Any]], Result], row: int, numbers: Floats) -> str:
        """Fill in a row of numbers, and return its status."""
        try:
            result = query(self._evidence(row))
        except EvidenceError as error:
            return str(error)
        found = [result.log10_pe, *(p for posterior in result.values() for p in posterior.values())]
        numbers[: len(found)] = found
        return _OK

    def _step(self, belief: Belief, row: int, status: str, numbers: Floats) -> str:
        """The same for a filter. A row that cannot be used is a step with no readings, so that time goes on."""
        status = self._ask(belief.step, row, numbers) if status == _OK else status
        if status != _OK and not (self.model.job.required or self.model.job.required_sensors):
            belief.step()
        return status

    def _evidence(self, row: int) -> dict[str, Any]:
        variables = self.model.network.variables
        states = zip(variables, self.log.states[row].tolist(), strict=False)
        readings = zip(self.model.job.sensors, self.log.readings[row].tolist(), strict=True)
        evidence = {variable.name: variable.states[state] for variable, state in states if state >= 0}
        return evidence | {variables[sensor].name: reading for sensor, reading in readings}


def answer_log(arguments: argparse.Namespace) -> int:
    """Write the log with its answers. The exit code is 1 if some row has none."""
    job = read_job(arguments)
    log = read_log(arguments.cases, job.network, job.inputs, job.bounds)
    note(log.notes)
    table = _Table(compiled(job), log, arguments)
    step = max(_NUMBERS_AT_ONCE // len(table.number_names), 1)
    unanswered: list[tuple[int, str]] = []
    records: list[dict[str, Any]] = []
    header = [*log.header, "status", *table.number_names, *table.word_names]
    if not arguments.json:
        sys.stdout.buffer.write(_csv_lines([header], log.delimiter)[0] + b"\n")
    for start in range(0, len(log.rows), step):
        rows = range(start, min(start + step, len(log.rows)))
        with interruptible(table.model):
            answers = table.answer(rows)
        unanswered += [
            (log.lines[r], status) for r, status in zip(rows, answers.statuses, strict=True) if status != _OK
        ]
        if arguments.json:
            records += _records(table, rows, answers)
        else:
            sys.stdout.buffer.write(_csv(table, rows, answers))
    if arguments.json:
        print_json({"cases": records})
    if unanswered:
        line, reason = unanswered[0]
        note([f"{len(unanswered)} of {len(log.rows)} rows have no answer; {arguments.cases}:{line}: {reason}"])
    return 1 if unanswered else 0


def _records(table: _Table, rows: range, answers: _Answers) -> Iterable[dict[str, Any]]:
    names = [*table.number_names, *table.word_names]
    for row, status, numbers, words in zip(
        rows, answers.statuses, answers.numbers.tolist(), answers.words, strict=True
    ):
        record = {"line": table.log.lines[row], "cells": table.log.rows[row], "status": status}
        yield record | (dict(zip(names, numbers + words, strict=True)) if status == _OK else {})


def _csv(table: _Table, rows: range, answers: _Answers) -> bytes:
    delimiter = table.log.delimiter
    mark = delimiter.encode()
    given = _csv_lines(
        [[*table.log.rows[r], status] for r, status in zip(rows, answers.statuses, strict=True)], delimiter
    )
    # orjson prints an array of floats many times faster than Python does, and as exactly.
    numbers = orjson.dumps(answers.numbers, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    columns = [given, numbers.replace(b",", mark).split(b"]" + mark + b"[")]
    if table.word_names:
        columns.append(_csv_lines(answers.words, delimiter))
    blanks = mark * (len(table.number_names) + len(table.word_names))
    lines = zip(answers.statuses, *columns, strict=True)
    return b"\n".join([mark.join(parts) if status == _OK else parts[0] + blanks for status, *parts in lines]) + b"\n"


def _csv_lines(rows: Sequence[Sequence[str]], delimiter: str) -> list[bytes]:
    """Each row as a line of CSV, in which a spreadsheet will take no cell for a formula."""
    guarded = {cell: "'" + cell for cell in set().union(*rows) if _FORMULA.match(cell)}
    if guarded:
        rows = [[guarded.get(cell, cell) for cell in row] for row in rows]
    text = io.StringIO()
    ends = np.cumsum(list(map(csv.writer(text, delimiter=delimiter).writerow, rows))).tolist()
    whole = text.getvalue()
    return [whole[start : end - 2].encode() for start, end in zip([0, *ends], ends, strict=False)]
