"""A filter that takes one step at a time, and keeps one joint table for each of some groups of variables.

It is exact if the groups are independent. Otherwise it is the approximation of Boyen and Koller, "Tractable Inference
for Complex Stochastic Processes" (1998).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgcompile.model.network import Floats
from cgcompile.model.parts import Group
from cgcompile.model.temporal import Transition
from cgcompile.reference.eliminator import Answer, Evidence, LogFactor, infer, log_joint


@dataclass(frozen=True, eq=False)
class Stepwise:
    """A belief, as the natural logarithms of each group's table. There are none before the first step."""

    step: Transition
    groups: Sequence[Group]
    tables: tuple[Floats, ...] = ()

    def answer(self, evidence: Evidence, outputs: Sequence[str]) -> Answer:
        """The posteriors of the next step, and the probability of its readings given the earlier ones."""
        return infer(self.step.network, self._with_started(evidence), outputs, self._factors())

    def joint(self, evidence: Evidence, group: Group) -> Floats:
        """The logarithms of the probability of the next step's readings together with each joint state of a group."""
        return log_joint(self.step.network, self._with_started(evidence), group, self._factors())

    def after(self, evidence: Evidence) -> Stepwise:
        """The belief one step later."""
        joints = (self.joint(evidence, group) for group in self.groups)
        return replace(self, tables=tuple(joint - np.logaddexp.reduce(joint, axis=None) for joint in joints))

    def _with_started(self, evidence: Evidence) -> Evidence:
        started = self.step.network.variables[self.step.started]
        return {**evidence, started.name: started.states[bool(self.tables)]}

    def _factors(self) -> list[LogFactor]:
        before = self.step.before
        return [
            (tuple(map(before.__getitem__, group)), table)
            for group, table in zip(self.groups, self.tables, strict=False)
        ]
