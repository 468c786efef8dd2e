"""The page has a tempo map of its own, which is tested against the same table."""

import json
from pathlib import Path

import pytest

from backline.actors.formats.tempo_map import Segment, TempoMap

VECTORS = json.loads((Path(__file__).parents[3] / "web/stage/tempo.vectors.json").read_text())


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["name"])
def test_the_tempo_map_agrees_with_the_page_s(vector):
    tempo = TempoMap(tuple(Segment(**segment) for segment in vector["segments"]))
    for point in vector["points"]:
        time, bar = point["time"], point["bar"]
        assert {"time": tempo.time_at(bar), "bar": tempo.bar_at(time), "cps": tempo.cps_at(time)} == point
