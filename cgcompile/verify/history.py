"""The right answers to a filter's steps, one after another."""

from collections.abc import Sequence

import numpy as np

from cgcompile.api import Model
from cgcompile.model.errors import BudgetError, ImpossibleEvidence
from cgcompile.reference.eliminator import Answer, Evidence
from cgcompile.reference.stepwise import Stepwise
from cgcompile.reference.unroll import filtered

_MOST_EXACT_CELLS = 2**16  # of a belief that clusters are compared with. A step then takes about a tenth of a second
_MOST_UNROLLED_CELLS = 2**8  # of a part. An order for the unrolled network is seldom as good as one slice at a time


class History:
    """An exact filter is held to the unrolled network, and one with clusters to a reference with the same clusters."""

    def __init__(self, model: Model, outputs: Sequence[str]) -> None:
        job = model.job
        assert job.transition and job.parts
        self.network, self.outputs, self.before = job.network, outputs, job.transition.before
        self.start = Stepwise(job.transition, job.parts.groups)
        self._unrolls = not job.parts.approximate and max(model.signature.part_cells) <= _MOST_UNROLLED_CELLS
        cells = sum(np.prod([job.network.sizes[v] for v in part], dtype=float) for part in job.parts.independent)
        compares = job.parts.approximate and cells <= _MOST_EXACT_CELLS
        self._exact_start = Stepwise(job.transition, job.parts.independent) if compares else None
        self.errors: list[float] = []  # of each posterior, against the exact filter
        self.restart()

    def restart(self) -> None:
        """Forget all the readings."""
        self.log10_total = 0.0
        self._readings: list[Evidence] = []
        self._belief, self._exact = self.start, self._exact_start

    def step(self, evidence: Evidence, least_log10: float) -> Answer:
        """The posteriors, and the probability of these readings given the earlier ones.

        Readings that are impossible, or less likely than `least_log10`, are not taken.
        """
        if self._unrolls:
            whole = filtered(self.network, self.before, [*self._readings, evidence], self.outputs)
            answer = Answer(whole.log10_pe - self.log10_total, whole.posteriors)
        else:
            answer = self._belief.answer(evidence, self.outputs)
        if answer.log10_pe < least_log10:
            return answer
        self._belief = self._belief if self._unrolls else self._belief.after(evidence)
        self._readings.append(evidence)
        self.log10_total += answer.log10_pe
        self._compare(evidence, answer)
        return answer

    def _compare(self, evidence: Evidence, answer: Answer) -> None:
        if self._exact is None:
            return
        try:
            exact, self._exact = self._exact.answer(evidence, self.outputs), self._exact.after(evidence)
        except BudgetError, ImpossibleEvidence:  # clusters can allow what is impossible, and then the two part ways
            self._exact = None
            return
        unobserved = (name for name in self.outputs if not isinstance(evidence.get(name), str))
        self.errors += [float(abs(answer.posteriors[name] - exact.posteriors[name]).max()) for name in unobserved]
