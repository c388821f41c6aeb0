"""How the predictor does on a course that is under way. `okt backtest` measures the rest.

python -m benchmarks.running_course new_problems|simulated_class LOG --prompts FILE --split FILE
python -m benchmarks.running_course next_problem LOG --prompts FILE

No network is trained: a problem that training never saw is predicted without them.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from okt_core.evaluation.codebleu import CodeBleu, codebleu
from okt_core.evaluation.intervals import Resampled
from okt_core.evaluation.metrics import Metrics, auc_metrics, with_intervals
from okt_core.evaluation.outcome_baselines import predict_correctness
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.logs.reading import read_log
from okt_core.logs.roster import read_assigned
from okt_core.logs.schema import SUBMISSION_KEY, Log
from okt_core.logs.settings import LogSettings
from okt_core.predictor import classmates
from okt_core.predictor.fitted import Fitted
from okt_core.predictor.forecasting import retrieve
from okt_core.predictor.outcomes.upcoming import Paths
from okt_core.predictor.retrieval.index import Index
from okt_core.predictor.retrieval.programs import read_program
from okt_core.predictor.retrieval.simulation import simulate_class

LANGUAGE, GROUPS, CLASSMATES, POOL = "java", 2, (10, 40), 200
SETTINGS = EvaluationSettings()

type Results = Iterator[tuple[str, dict[str, Any]]]


def new_problems(log: Log, split: Path) -> Results:
    """Each problem is held out of training once, and then a few training students' answers to it are in the log."""
    training, tested = sides(log, split)
    problems, found = training["problem_id"].unique(maintain_order=True).to_list(), []
    for held_out in (problems[start::GROUPS] for start in range(GROUPS)):
        new = pl.col("problem_id").is_in(held_out)
        fitted = Fitted.fit(index_of(training.filter(~new)), 0, rankers=True)
        at = np.flatnonzero(tested.select(new & (pl.col("attempt") == 1)).to_series())
        for count in CLASSMATES:
            # Classmates are numbered by a hash, so the first few are a random few.
            known = training.filter(~new | (pl.col("classmate").rank("dense").over("problem_id") <= count))
            forecasts = retrieve(fitted, index_of(known), tested, at, top=1)
            columns = pl.DataFrame([each.columns() for each in forecasts])["predicted_code", "p_correct", "classmates"]
            rows = tested[at].hstack(columns)
            found.append(rows.join(predict_correctness(tested, known, 0), SUBMISSION_KEY))
    rows = pl.concat(found).with_columns(p_correct=pl.struct("difficulty", "features", model="p_correct"))
    for (count,), part in rows.group_by("classmates", maintain_order=True):
        families = [(code_metrics, part), (auc_metrics("auc", "correct", "p_correct"), part)]
        yield f"{len(part)} first attempts, {count} classmates", with_intervals(families, SETTINGS)


def code_metrics(rows: pl.DataFrame, sample: Resampled) -> Metrics:
    predicted, actual = rows["predicted_code"].to_list(), rows["code"].to_list()
    yield "codebleu", "model", codebleu(sample.sum(CodeBleu(predicted + actual, LANGUAGE).counts(predicted, actual)))


def simulated_class(log: Log, split: Path) -> Results:
    """Drawn from training students, beside as many test students. The intervals are over problems."""
    training, tested = sides(log, split)
    index, rng, counts = index_of(training), np.random.default_rng(0), []
    for (problem,), real in tested.filter(attempt=1).group_by("problem_id", maintain_order=True):
        made = [program for _, program in simulate_class(index.pool(problem), len(real), LANGUAGE, rng)]
        classes = made, [read_program(code, LANGUAGE) for code in real["code"]]
        counts.append((problem, len(real), *(len({tuple(each.lexed.tokens) for each in side}) for side in classes)))

    def shares(rows: pl.DataFrame, sample: Resampled) -> Metrics:
        return (("distinct", name, sample.ratio(rows[name], rows["size"])) for name in ("model", "real"))

    rows = pl.DataFrame(counts, ["student_id", "size", "model", "real"], orient="row")
    yield f"{len(rows)} problems", with_intervals([(shares, rows)], SETTINGS)


def next_problem(log: Log, split: None) -> Results:
    """After each correct submission that has a sequel, from the log as it stood at that moment."""
    rows, sheet, found = log.submissions, log.problems["problem_id"].to_list(), []
    solved = rows.with_columns(then=pl.col("problem_id").shift(-1).over("student_id")).filter("correct")
    for student, step, time, then in solved["student_id", "step", "time", "then"].drop_nulls().iter_rows():
        own = rows.filter(pl.col("step") <= step, student_id=student)
        past = pl.concat([rows.filter(pl.col("time") < time, pl.col("student_id") != student), own])
        guesses = (Paths(known, sheet).next_problems(own)["problem_id"].item() for known in (past, past.clear()))
        leaves, is_new = then != own["problem_id"][-1], then not in own["problem_id"]
        found.append((student, leaves, is_new, *(guess == then for guess in guesses)))

    def right(rows: pl.DataFrame, sample: Resampled) -> Metrics:
        return (("right", name, sample.mean(rows[name])) for name in ("model", "sheet_order"))

    sequels = pl.DataFrame(found, ["student_id", "leaves", "is_new", "model", "sheet_order"], orient="row")
    for title, kind in (("any", pl.lit(True)), ("another", pl.col("leaves")), ("an untried", pl.col("is_new"))):
        moves = sequels.filter(kind)
        yield f"{len(moves)} moves to {title} problem", with_intervals([(right, moves)], SETTINGS)


def sides(log: Log, split: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    roster = read_assigned(LogSettings(split_file=split), log.submissions["student_id"].unique())
    rows = log.submissions.join(roster, "student_id", maintain_order="left").with_columns(parsed=True)
    strangers = rows.filter(split="test").with_columns(classmate=pl.lit(None, pl.Int32))
    return classmates.number(rows.filter(split="train")), strangers


def index_of(rows: pl.DataFrame) -> Index:
    return Index(classmates.as_answers(rows, POOL), LANGUAGE)


def main() -> None:
    measures = {each.__name__: each for each in (new_problems, simulated_class, next_problem)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("log", type=Path)
    parser.add_argument("--prompts", type=Path)
    parser.add_argument("--split", type=Path)
    arguments = parser.parse_args()
    log = read_log(LogSettings(path=arguments.log, prompts=arguments.prompts))
    for title, results in measures[arguments.measure](log, arguments.split):
        for metric, methods in results["metrics"].items():
            if gain := results["gains"].get(metric):
                methods[f"model - {gain['baseline']}"] = gain
            for name, figure in methods.items():
                print(f"{title}: {metric}, {name}: {figure['value']:.3f} [{figure['low']:.3f}, {figure['high']:.3f}]")


if __name__ == "__main__":
    main()
