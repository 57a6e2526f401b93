"""Seeded random jobs for a chip: a model of any kind, with any options."""

import re

import numpy as np

import cgcompile
from tests import networks


def random_job(seed, target):
    rng = np.random.default_rng(seed)
    network = [
        lambda: networks.random_network(seed, int(rng.integers(1, 14)), noisy=seed % 2 == 0),
        lambda: networks.random_network(seed, int(rng.integers(10, 30)), most_states=int(rng.integers(2, 7))),
        lambda: networks.grid(seed, int(rng.integers(2, 5)), int(rng.integers(2, 5)), rng.choice([0, 0.6])),
        lambda: networks.chain(int(rng.integers(2, 40)), right=rng.choice([0.8, 1 - 1e-9])),
        lambda: networks.markov_network(seed, scale=rng.choice([1, 1e20])),
        lambda: (networks.random_dynamic_network if seed % 3 else networks.random_monitor)(seed),
        lambda: networks.random_network(seed, 2, most_states=300),
    ][rng.choice(7, p=[0.2, 0.25, 0.2, 0.1, 0.1, 0.1, 0.05])]()

    def some(share):
        return [name for name in network.index if rng.random() < share]

    options = {
        "target": target,
        "effort": "low",
        "optimize": str(rng.choice(["size", "balanced", "balanced", "speed"])),
        "number": rng.choice([None, None, "f32", "int", None if "atmega" in target else "f64"]),
        "inputs": some(rng.choice([0.4, 1])),
        "outputs": some(rng.choice([0.4, 1])),
        "required": some(rng.choice([0, 0, 0.2])),
        "soft": some(rng.choice([0, 0, 0.2])),
        "self_test": bool(network.conditional and rng.random() < 0.2),
    }
    if options["inputs"] and rng.random() < 0.2:
        name = options["inputs"][0]
        options["bounds"] = {name: (np.arange(network.sizes[network.index[name]] + 1) / 4).tolist()}
    if not network.temporal and rng.random() < 0.6:
        options["queries"] = rng.permutation(["pe", "posteriors", "mpe", "map"])[: rng.integers(1, 4)].tolist()
        if "mpe" in options["queries"]:
            options["method"] = str(rng.choice(["auto", "schedule", "branch-and-bound"]))
    if rng.random() < 0.15 and network.sizes[0] < 10:
        normals = ",".join(f"{rng.normal():.3f}/{rng.uniform(0.1, 2):.3f}" for _ in range(network.sizes[0]))
        options["gaussian"] = f"g={network.variables[0].name}:{normals}"
    return network, options


def within_least(network, options, budgets):
    """Compile under the budgets, raising each that is refused to the least that its refusal names."""
    for _ in range(4):
        try:
            return cgcompile.compile(network, **options, **budgets)
        except cgcompile.BudgetError as error:
            if not (named := re.match(r"(ram|flash): \d+ bytes cannot be met; the least \D*(\d+)", str(error))):
                raise
            budgets = budgets | {named[1]: int(named[2])}
    return cgcompile.compile(network, **options, **budgets)
