"""Replay a log as the course ran: learn from the past, forecast the coming week, and see what happened.

Only the regressions are fitted for each week. The networks would take minutes each time, and count for nothing on a
problem that is new, as most of a coming week's are.
"""

from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from okt_core.errors import OktError
from okt_core.evaluation.intervals import Resampled
from okt_core.evaluation.metrics import Family, Metrics, auc_metrics, with_intervals
from okt_core.evaluation.outcome_baselines import predict_correctness
from okt_core.files import write_json
from okt_core.logs.outcomes import WEEK, stuck
from okt_core.logs.schema import EXERCISE_KEY, SUBMISSION_KEY, Log
from okt_core.params import Params
from okt_core.predictor import classmates
from okt_core.predictor.fitted import Fitted
from okt_core.predictor.forecasting import retrieve
from okt_core.predictor.outcomes.silence import IDLE, with_absence
from okt_core.predictor.outcomes.upcoming import Paths, blank_rows
from okt_core.predictor.retrieval.index import Index
from okt_core.training.progress import progress_bar

RESULTS = "backtest.json"
WEEKS, STEPS = 15, 5  # replayed by default, with times and without
MIN_PAST = 50  # submissions to learn from
MOST_AT_RISK = 10
RECENT = 2 * WEEK  # nobody is chosen who has been away for longer
MAX_SCORED = 5_000  # submissions a step, in whole students


def backtest(log: Log, params: Params, out: Path, steps: int | None = None) -> dict[str, Any]:
    """Replay the latest `steps` weeks, or that many equal steps, and write the results."""
    rows, unit, starts = _cut(log.submissions.with_columns(stuck(), parsed=True), steps)
    replayed, summaries = [], []
    with progress_bar("replaying", len(starts), unit=unit) as bar:
        for number, (period, start) in enumerate(starts.items(), 1):
            submissions, students = replay(rows, period, start, log.problems, params)
            replayed.append((submissions, students))
            head = {"step": number, "start": start and start.isoformat(), "submissions": len(submissions)}
            summaries.append(head | _most_at_risk(students))
            bar.update()
    submissions, students = (pl.concat(tables) for tables in zip(*replayed, strict=True))
    families: list[tuple[Family, pl.DataFrame]] = [
        (auc_metrics("stuck_auc", "stuck", "stuck_risk"), submissions.drop_nulls("stuck")),
        (auc_metrics("auc", "correct", "p_correct"), submissions),
        (_next_problem_metrics, students.drop_nulls("went_to")),
        (
            auc_metrics("silence_auc", "silent", "silence_risk"),
            students.drop_nulls("silent").filter(unit == "week"),
        ),
    ]
    totals = pl.DataFrame(summaries).select(pl.col("chosen", "model", "failed_attempts", "chance").sum().round(1))
    counts = submissions.select(steps=len(starts), students=pl.col("student_id").n_unique(), submissions=pl.len())
    results = {
        "unit": unit,
        "counts": counts.row(0, named=True),
        "most_at_risk": totals.row(0, named=True),
        **with_intervals(families, params.evaluation),
        "steps": summaries,
    }
    write_json(results, out / RESULTS)
    return results


def _cut(rows: pl.DataFrame, steps: int | None) -> tuple[pl.DataFrame, str, dict[int, datetime | None]]:
    """The rows with their `period`, what a period is, and when each that can be predicted starts."""
    time, parts = pl.col("time"), (steps or STEPS) + 1  # the first part is only learned from
    weeks_back = ((time.max() - time) / WEEK).floor().cast(int)
    ways = [
        ("week", -weeks_back, time.max() - (weeks_back + 1) * WEEK),
        ("step", (time.rank("min").cast(int) - 1) * parts // pl.len(), time),  # for a log of a few days
    ]
    if rows["time"].has_nulls():  # only each student's own order is known
        ways = [("step", (pl.int_range(pl.len()) * parts // pl.len()).over("student_id"), pl.lit(None))]
    for unit, period, start in ways:
        sizes = (
            rows.with_columns(start=start).group_by(period=period).agg(pl.len(), pl.col("start").min()).sort("period")
        )
        if len(usable := sizes.filter(pl.col("len").cum_sum().shift() >= MIN_PAST).tail(steps or WEEKS)):
            return rows.with_columns(period=period), unit, dict(usable.select("period", "start").iter_rows())
    raise OktError(
        f"The log is too short to replay: it takes {MIN_PAST} submissions to learn from, and more to predict."
    )


def replay(
    rows: pl.DataFrame, period: int, start: datetime | None, problems: pl.DataFrame, params: Params
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Forecasts beside outcomes: for the period's submissions, and for each student as the period began."""
    past = classmates.number(rows.filter(pl.col("period") < period))
    index = Index(classmates.as_answers(past, params.predictor.pool_size), params.language)
    fitted, numbers = Fitted.fit(index, params.seed, rankers=False), past.select("student_id", "classmate").unique()

    def forecast(histories: pl.DataFrame, wanted: pl.Expr) -> pl.DataFrame:
        histories = histories.join(numbers, on="student_id", how="left").sort(SUBMISSION_KEY)
        histories = histories.with_columns(wanted=wanted)
        forecasts = retrieve(fitted, index, histories, np.flatnonzero(histories["wanted"]))
        found = pl.DataFrame([each.columns() for each in forecasts])
        return histories.filter("wanted").hstack(found.select("p_correct", "p_stuck"))

    coming = rows.filter(period=period)
    some = coming.group_by("student_id", maintain_order=True).len().sample(fraction=1, shuffle=True, seed=params.seed)
    some = some.filter(pl.col("len").cum_sum() - pl.col("len") < MAX_SCORED)
    histories = rows.filter(pl.col("period") <= period).join(some, on="student_id", how="semi", maintain_order="left")
    baselines = predict_correctness(histories, past, params.evaluation.seed)
    submissions = forecast(histories, pl.col("period") == period).join(baselines, SUBMISSION_KEY, maintain_order="left")
    submissions = submissions.select(
        *SUBMISSION_KEY,
        "correct",
        "stuck",
        p_correct=pl.struct("difficulty", "features", model="p_correct"),
        stuck_risk=pl.struct(model="p_stuck", failed_attempts=pl.col("attempt") - 1),
    )

    past, course = past.drop("classmate"), problems["problem_id"].to_list()
    last_seen = pl.col("time").max()
    present = past.filter(last_seen - last_seen.over("student_id") < RECENT) if start else past
    upcoming = blank_rows(present, Paths(past, course).next_problems(present))
    students = forecast(pl.concat([present, upcoming], how="diagonal"), pl.col("student_id").is_last_distinct())
    students = with_absence(students.select(*EXERCISE_KEY, "p_stuck"), past)
    for more in (
        Paths(past.clear(), course).next_problems(present).rename({"problem_id": "sheet_order"}),
        _outcomes(rows, past, period),
    ):
        students = students.join(more, on="student_id", how="left", maintain_order="left")
    away = -(pl.col("last_seen") - pl.lit(start, pl.Datetime("us"))).dt.total_seconds()
    return submissions, students.with_columns(silence_risk=pl.struct(model="p_silent", days_away=away))


def _outcomes(rows: pl.DataFrame, past: pl.DataFrame, period: int) -> pl.DataFrame:
    """For each student, their failures before the period, and what they did in it."""
    failed, here = ~pl.col("correct"), pl.col("problem_id") == pl.col("problem_id").last()
    before = (
        past.with_columns(unjudged=stuck().is_null())
        .group_by("student_id")
        .agg(
            pl.col("step", "unjudged").last(),
            failed_here=(failed & here).sum() * failed.filter(here).all(),
            failed_lately=(failed & (pl.col("period") == pl.col("period").max())).sum(),
        )
    )
    # Whoever never comes back to the problem that they were failing is stuck too.
    final = rows.select(*SUBMISSION_KEY, gave_up=pl.col("stuck") & pl.struct(EXERCISE_KEY).is_last_distinct())
    coming = rows.filter(period=period).group_by("student_id")
    return (
        before.join(final, on=SUBMISSION_KEY)
        .join(coming.agg(pl.col("stuck").any(), went_to=pl.col("problem_id").first()), on="student_id", how="left")
        .with_columns(
            stuck=(pl.col("stuck") | pl.col("gave_up") & pl.col("unjudged")).fill_null(False),
            silent=pl.when(pl.col("went_to").is_not_null().mean() >= IDLE).then(pl.col("went_to").is_null()),
        )
    )


def _most_at_risk(students: pl.DataFrame) -> dict[str, Any]:
    """How many of the chosen got stuck, for each way of choosing them."""
    chosen = min(MOST_AT_RISK, len(students))

    def caught(*risk: str) -> pl.Expr:
        return pl.col("stuck").sort_by(*risk, descending=True, maintain_order=True).head(chosen).sum()

    return students.select(
        students=pl.len(),
        chosen=chosen,
        model=caught("p_stuck"),
        failed_attempts=caught("failed_here", "failed_lately"),
        chance=(pl.col("stuck").mean() * chosen).round(1),
    ).row(0, named=True)


def _next_problem_metrics(students: pl.DataFrame, sample: Resampled) -> Metrics:
    for method, column in (("model", "problem_id"), ("sheet_order", "sheet_order")):
        yield "next_problem", method, sample.mean(students[column] == students["went_to"])
