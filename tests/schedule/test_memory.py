"""The placing of buffers."""

import itertools

import numpy as np
import pytest

from cgcompile.schedule import memory
from cgcompile.schedule.memory import Lifetime, place


def random_spans(seed, count):
    rng = np.random.default_rng(seed)
    starts = rng.integers(0, 100, count).tolist()
    return [Lifetime(int(rng.choice([1, 2, 9, 40])), start, start + int(rng.integers(0, 15))) for start in starts]


@pytest.mark.parametrize("fitted", [10, 5000])
@pytest.mark.parametrize("seed", range(5))
def test_live_buffers_never_overlap_and_dead_ones_are_reused(seed, fitted, monkeypatch):
    monkeypatch.setattr(memory, "_FITTED", fitted)
    spans = random_spans(seed, 120)
    placed = list(zip(spans, place(spans, retries=5), strict=True))
    for (a, at), (b, bt) in itertools.combinations(placed, 2):
        assert a.last < b.first or b.last < a.first or at + a.cells <= bt or bt + b.cells <= at
    assert max(at + span.cells for span, at in placed) < sum(span.cells for span in spans) / 2


def test_an_overlap_is_caught(monkeypatch):
    monkeypatch.setattr(memory, "_first_fit", lambda table: np.zeros(len(table), dtype=np.int64))
    with pytest.raises(AssertionError, match="overlap"):
        place(random_spans(0, 20))
