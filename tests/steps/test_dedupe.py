import random

import pyarrow as pa
import pytest
from support import prepare, query, recipe

import sqlprep as sp
from sqlprep.steps.rows import dedupe


@pytest.mark.parametrize("most_inlined", [0, 50_000])
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_pandas(seed, most_inlined, monkeypatch):
    monkeypatch.setattr(dedupe, "MOST_INLINED_ROWS", most_inlined)
    chance = random.Random(seed)
    choices = {"a": [0.0, -0.0, 1.5, None, float("nan")], "b": ["x", "X", "", None], "c": range(9), "n": range(10**9)}
    data = pa.table({name: [chance.choice(values) for _ in range(300)] for name, values in choices.items()})
    frame = data.to_pandas()
    assert prepare(data, {"dedupe": ["a", "b"]})["n"] == frame.drop_duplicates(["a", "b"]).n.tolist()
    latest = frame.sort_values("c", ascending=False, kind="stable").drop_duplicates("b").sort_index()
    assert prepare(data, {"dedupe": {"columns": "b", "order_by": "c DESC"}})["n"] == latest.n.tolist()


def test_it_skips_the_id_and_looks_at_the_target_when_it_is_there(engine):
    data = {"id": ["c", "b", "a"], "x": [1, 1, 1], "y": ["p", "q", "p"]}
    fitted, result = recipe("dedupe", id="id", target="y").fit_with_result(engine.load(data))
    assert sorted(result.to_arrow()["id"].to_pylist()) == ["a", "b"]
    assert fitted.transform(pa.table(data).drop_columns("y")).to_arrow()["id"].to_pylist() == ["a"]


def test_an_enum_sorts_as_declared_and_missing_comes_last():
    data = "SELECT 1 AS k, unnest([NULL, 'high', 'low'])::ENUM('low', 'high') AS e"
    assert prepare(data, {"dedupe": {"columns": "k", "order_by": "e"}})["e"] == ["low"]
    assert prepare(data, {"dedupe": {"columns": "k", "order_by": "e desc"}})["e"] == ["high"]


def test_it_makes_a_repeated_id_fit_for_a_split():
    assert prepare({"id": [1, 2, 2, 3], "x": [1, 2, 3, 4]}, {"dedupe": "id"}, "split", id="id")["x"] == [1, 2, 4]


def test_a_view_drops_the_duplicates_that_come_later():
    db = sp.connect(":memory:")
    view = recipe("dedupe").fit_transform(db.load("t", {"x": [3, 1]})).create("v", view=True)
    db.execute("INSERT INTO t VALUES (3), (2)")
    assert view.to_arrow().equals(query("SELECT unnest([3, 1, 2])::BIGINT AS x"))
