import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from okt_core.predictor.classmates import as_answers, fingerprints, recognise
from tests.evaluation.made_up import rows_of


def history(student, steps, comment=""):
    """Everyone starts with the same program."""
    return pl.DataFrame({"student_id": student, "code": [f"f({student * bool(at)}{at}){comment}" for at in steps]})


MEMBERS = fingerprints(
    pl.concat(history(name, range(12)).with_columns(classmate=number) for number, name in enumerate("ab")), "classmate"
)


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(2, 40), st.sampled_from(["", " // mine", "\n/* a\nb */"]))
def test_a_member_is_recognised_from_a_shorter_or_longer_history_and_a_stranger_is_not(length, comment):
    rows = pl.concat(history(name, range(length), comment) for name in "bc")
    assert recognise(rows, MEMBERS) == {"b": 1}


def test_a_common_answer_or_a_few_copied_ones_make_nobody_a_member():
    copier = pl.concat([history("a", range(3)), history("c", range(3, 12))]).with_columns(student_id=pl.lit("c"))
    assert recognise(pl.concat([copier, history("d", [0])]), MEMBERS) == {}


def test_a_first_attempt_that_was_mended_is_not_stuck_where_only_first_attempts_are_kept():
    whole = rows_of(("a", "p", "x", 0.0), ("a", "p", "y", 1.0), ("a", "q", "x", 0.0), ("a", "r", "x", 1.0))
    firsts = whole.filter(attempt=1).with_columns(classmate=0)
    assert as_answers(firsts, 1, whole)["stuck"].to_list() == [False, True, False]
