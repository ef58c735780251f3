"""Overlapping windows over a stream."""

import numpy as np
import pytest

from forensix_splice.features.windowing import Windower


@pytest.mark.parametrize("margin", [0, 3])
@pytest.mark.parametrize("length", [1, 10, 13, 14, 47])
def test_the_cores_cover_the_stream_once(length, margin):
    windower = Windower(10, margin)
    pushed = [
        w for part in np.array_split(np.arange(length), 3) for w in windower.push_values(part)
    ]
    windows = [*pushed, *windower.flush_windows()]
    assert [value for w in windows for value in w.values[w.core]] == list(range(length))
    assert [w.start for w in windows] == [w.values[0] for w in windows]
    assert {w.core.start for w in windows[1:]} <= {margin}
