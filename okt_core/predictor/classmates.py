"""Students as classmates: their rows without their ids, and how they are recognised in a log by what they wrote."""

from zlib import crc32

import polars as pl

from okt_core.logs.outcomes import stuck
from okt_core.logs.schema import SUBMISSION_KEY

COLUMNS = (
    *("student_id", "step", "cohort", "problem_id", "attempt", "score", "correct", "compiled", "tests", "code"),
    *("parsed", "classmate", "stuck"),
)
RUN = 4  # submissions in a row that make one fingerprint
# Space, and whatever looks like a comment in any language. This is quicker than lexing.
_IGNORED = r'(?s)/\*.*?\*/|""".*?"""|(//|#)[^\n]*|\s'


def number(rows: pl.DataFrame, start: int = 0) -> pl.DataFrame:
    """The rows with a `classmate` number for each student. It follows what they wrote, so it says nothing of ids."""
    digest = pl.col("code_hash").str.slice(0, 8).str.to_integer(base=16).sum() % 2**32
    numbers = rows.group_by("student_id", maintain_order=True).agg(classmate=digest)
    numbers = numbers.with_columns(pl.col("classmate").rank("ordinal").cast(pl.Int32) + start - 1)
    return rows.join(numbers, on="student_id", maintain_order="left")


def as_answers(numbered: pl.DataFrame, pool_size: int, whole: pl.DataFrame | None = None) -> pl.DataFrame:
    """What an index keeps of the rows: no ids or dates, and few students for each problem.

    Where attempts were filtered out, `whole` still has them, and so shows who was stuck.
    """
    labels = (numbered if whole is None else whole).select(*SUBMISSION_KEY, stuck())
    kept = numbered.drop("stuck", strict=False).join(labels, on=SUBMISSION_KEY, maintain_order="left")
    kept = kept.filter(pl.col("classmate").rank("dense").over("problem_id") <= pool_size).sort("classmate", "step")
    return kept.with_columns(student_id=pl.format("classmate {}", "classmate")).select(COLUMNS)


def fingerprints(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    """A hash of each run of submissions. Only someone who has a student's programs can make theirs."""
    distinct = rows["code"].unique()
    checksums = [crc32(code.encode()) for code in distinct.str.replace_all(_IGNORED, "")]
    hashes = rows["code"].replace_strict(distinct, checksums, return_dtype=pl.Int64)
    fingerprint = pl.col("hash").cum_sum().pipe(lambda total: total - total.shift(RUN, fill_value=0)).over(by)
    return rows.select(by, hash=hashes).select(by, fingerprint=fingerprint).unique().sort(by, "fingerprint")


def recognise(rows: pl.DataFrame, members: pl.DataFrame) -> dict[str, int]:
    """The classmate number of each student whose history is mostly a member's, or holds most of one.

    `members` are fingerprints. One that several members have counts for nothing either way.
    """
    shared = pl.col("fingerprint").is_duplicated()
    own = members.filter(~shared).with_columns(theirs=pl.len().over("classmate"))
    found = fingerprints(rows, "student_id").join(members.filter(shared), on="fingerprint", how="anti")
    found = found.with_columns(ours=pl.len().over("student_id")).join(own, on="fingerprint")
    votes = found.group_by("student_id", "classmate", least=pl.min_horizontal("ours", "theirs")).len()
    matches = votes.filter(2 * pl.col("len") > pl.col("least")).sort("len", "classmate", "student_id")
    return dict(matches.select("student_id", "classmate").iter_rows())


def among_members(rows: pl.DataFrame, members: pl.DataFrame) -> set[str]:
    """Those who are recognised, and those who have written nothing that would tell them from the members."""
    novel = fingerprints(rows, "student_id").join(members, on="fingerprint", how="anti")
    return {*recognise(rows, members), *rows.join(novel, on="student_id", how="anti")["student_id"]}
