"""The table eliminator against enumeration."""

import math

import numpy as np
import pytest

from cgcompile import ImpossibleEvidence
from cgcompile.model.job import Job
from cgcompile.model.options import Options
from cgcompile.reference import eliminator
from tests import networks


@pytest.mark.parametrize("seed", range(45))
def test_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    network = networks.markov_network(seed) if seed % 3 == 0 else networks.random_network(seed, noisy=seed % 3 == 1)
    for _ in range(5):
        evidence = networks.random_evidence(rng, Job.of(network, Options(soft=("v1", "v2"))))
        table = networks.joint(network, evidence)
        if table.sum() == 0:
            with pytest.raises(ImpossibleEvidence):
                eliminator.infer(network, evidence)
            continue
        answer = eliminator.infer(network, evidence)
        assert answer.log10_pe == pytest.approx(math.log10(table.sum()))
        for name, variable in network.index.items():
            assert answer.posteriors[name] == pytest.approx(networks.marginal(table, [variable]) / table.sum())
        assert eliminator.best(network, evidence) == pytest.approx(math.log10(table.max()))
        pair = networks.marginal(table, [0, 1])
        assert eliminator.best(network, evidence, ["v0", "v1"]) == pytest.approx(math.log10(pair.max()))
        assert 10 ** eliminator.score(network, evidence, {"v0": "s0", "v1": "s0"}) == pytest.approx(pair[0, 0])
