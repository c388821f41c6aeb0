from collections import Counter
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.errors import OktError
from okt_core.logs.reading import from_frame
from okt_core.logs.roster import ROSTER, grow_roster, read_assigned
from okt_core.logs.sequences import to_sequences
from okt_core.logs.settings import LogSettings, SplitSettings
from okt_core.logs.splits import split_rows

NOBODY = ROSTER.to_frame()
SIDES = pl.DataFrame({"student_id": ["a", "b", "c"], "split": ["train", "validation", "test"]})


def names(count):
    return pl.Series([f"s{number}" for number in range(count)])


def grow(count, roster=NOBODY, assigned=NOBODY):
    return grow_roster(roster, names(count), assigned, SplitSettings())


def log(*rows):
    frame = pl.DataFrame(rows, schema=["student", "problem", "day", "cohort"], orient="row")
    return from_frame(frame.with_columns(time=pl.date(2024, 1, "day"), score=0, code=pl.lit("x"))).submissions


def sides(rows, **split):
    return " ".join(split_rows(rows, SIDES, SplitSettings(**split))["split"])


BOTH_PROBLEMS = log(*[(student, problem, day, "x") for student in "abc" for problem, day in (("p", 1), ("q", 9))])


@pytest.mark.parametrize(("count", "sizes"), [(3, [1, 1, 1]), (25, [19, 3, 3]), (200, [160, 20, 20])])
def test_the_roster_is_filled_by_quota(count, sizes):
    assert Counter(grow(count)["split"]) == dict(zip(["train", "validation", "test"], sizes, strict=True))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(1, 80), min_size=2, max_size=5))
def test_nobody_changes_sides_as_others_come_and_go(sizes):
    roster = NOBODY
    for size in sizes:
        before, roster = dict(roster.rows()), grow(size, roster)
        assert all(before.get(student, side) == side for student, side in roster.rows())


def test_a_split_file_overrides_the_roster_and_lends_validation_students():
    assigned = pl.DataFrame({"student_id": names(20), "split": ["test"] * 5 + ["train"] * 15})
    roster = grow(20, grow(20), assigned)
    assert set(roster.filter(split="test")["student_id"]) == set(names(5))
    assert 0 < roster.filter(split="validation").height <= 3


def test_a_split_file_is_read_in_its_usual_spellings(tmp_path):
    (tmp_path / "split.csv").write_text("SubjectID,Split\n007,Train\n7,val\n")
    assigned = read_assigned(LogSettings(split_file=tmp_path / "split.csv"), pl.Series(["7"]))
    assert assigned.rows() == [("007", "train"), ("7", "validation")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("s0,holdout", "row 2: the split must be"), ("s0,test\ns0,train", "row 3.*two splits"), ("x,test", "none of")],
)
def test_a_faulty_split_file_is_refused(tmp_path, rows, message):
    (tmp_path / "split.csv").write_text(f"student,split\n{rows}\n")
    with pytest.raises(OktError, match=message):
        read_assigned(LogSettings(split_file=tmp_path / "split.csv"), names(2))


def test_held_out_problems_reach_neither_training_nor_validation():
    assert sides(BOTH_PROBLEMS, by="problem", problems=["q"]) == "train unused validation unused test test"
    assert sides(BOTH_PROBLEMS, by="problem").count("unused") == 2
    with pytest.raises(OktError, match=r"split\.problems names \['z'\]"):
        sides(BOTH_PROBLEMS, by="problem", problems=["z"])


def test_everything_after_the_cutoff_is_tested():
    expected = "train test validation test train test"
    assert sides(BOTH_PROBLEMS, by="time", cutoff=datetime(2024, 1, 5)) == expected
    assert sides(BOTH_PROBLEMS, by="time", test=0.6) == expected
    with pytest.raises(OktError, match="no time"):
        sides(BOTH_PROBLEMS.with_columns(time=None), by="time")


def test_a_held_out_cohort_shares_no_student_with_training():
    rows = log(("a", "p", 1, "old"), ("a", "p", 9, "new"), ("b", "p", 1, "old"), ("c", "p", 1, "old"))
    assert sides(rows, by="cohort") == "unused test validation train"
    assert sides(rows, by="cohort", cohorts=["old"]) == "test unused test test"


def test_attempts_are_numbered_before_filtering_and_cut_after_it():
    rows = log(*[("a", problem, day, "x") for day, problem in enumerate("ppqrs", start=1)], ("b", "p", 1, "x"))
    rows = rows.with_columns(parsed=pl.Series([False, True, True, True, True, True]))

    def kept(**split):
        return to_sequences(rows, SplitSettings(max_length=2, **split)).select("step", "sequence").rows()

    assert kept() == [(0, 0), (1, 0), (2, 1), (3, 1), (4, 2), (0, 0)]
    assert kept(attempts="first") == [(0, 0), (2, 0), (3, 1), (4, 1), (0, 0)]
    assert kept(attempts="first", keep_unparsed=False) == [(2, 0), (3, 0), (4, 1), (0, 0)]
