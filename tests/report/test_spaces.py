from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from okt_core.encoders import published
from okt_core.errors import OktError
from okt_core.report.figures import one_path
from okt_core.report.settings import ReportSettings
from okt_core.report.spaces import map_spaces, mapped_rows
from tests.evaluation.made_up import problems_of, rows_of

PROBLEMS = problems_of(a="one", b="two")
SEQUENCES = rows_of(
    *((f"s{n}", problem, f"code{n}", int(last)) for n in range(6) for problem, last in zip("abbb", "1001", strict=True))
).with_columns(sequence=0, split=pl.when(pl.col("student_id") == "s5").then(pl.lit("test")).otherwise(pl.lit("train")))
STATES = SEQUENCES.with_columns(state=np.random.default_rng(0).random((len(SEQUENCES), 4), np.float32)).lazy()


def test_the_most_attempted_problem_is_mapped_taking_students_whole():
    rows = mapped_rows(SEQUENCES, STATES, ReportSettings(map_points=9))
    assert (set(rows["problem_id"]), len(rows), rows["student_id"].n_unique()) == ({"b"}, 9, 3)
    with pytest.raises(OktError, match="map_problem is 'z'"):
        mapped_rows(SEQUENCES, STATES, ReportSettings(map_problem="z"))


def test_three_spaces_are_mapped_embedding_only_the_code_that_training_lacks(tmp_path):
    trained = SEQUENCES.filter(split="train")["code_hash"].unique(maintain_order=True)
    for name, keys in ((published.CODE, trained), (published.PROMPTS, PROBLEMS["prompt_hash"])):
        published.write(published.vector_table(keys, np.eye(len(keys), 5)), tmp_path / name, "test")
    embedded = []
    encoder = SimpleNamespace(embed=lambda codes: embedded.extend(codes) or np.ones((len(codes), 5)))
    rows = mapped_rows(SEQUENCES, STATES, ReportSettings())

    points, again, few = (
        map_spaces(some, SEQUENCES, PROBLEMS, tmp_path, encoder, 0) for some in (rows, rows, rows[:2])
    )

    assert set(embedded) == {"code5"}
    assert points.equals(again)
    assert few.is_empty()
    maps = np.stack([points[name].to_numpy() for name in ("okt", "dkt", "dkt_code")])
    assert maps.shape == (3, 18, 2)
    assert np.isfinite(maps).all()
    assert len(np.unique(maps, axis=0)) == 3
    assert one_path(points)["student_id", "attempt"].rows() == [("s5", 1), ("s5", 2), ("s5", 3)]
