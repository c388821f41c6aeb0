"""The report: one HTML file that needs nothing else."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from okt_core.evaluation import curves
from okt_core.logs.schema import Log
from okt_core.report import course, figures, titles
from okt_core.report.listings import changes, clip
from okt_core.report.mistakes import commonest_mistakes
from okt_core.report.settings import ReportSettings
from okt_core.report.students import student_pages
from okt_core.settings import Language
from okt_core.trajectories.schema import TITLES

SIMULATED_IDS = "simulated-"  # how the simulated course names its students


@dataclass(frozen=True)
class Results:
    log: Log  # the live one
    sequences: pl.DataFrame
    forecasts: pl.DataFrame
    scores: pl.DataFrame
    metrics: dict[str, Any]
    histories: dict[str, pl.DataFrame]  # of training, by the title of each trained part
    points: pl.DataFrame  # from `map_spaces`
    trajectories: dict[str, Any] | None


def render(results: Results, language: Language, settings: ReportSettings) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"changes": changes, "clip": clip, "percent": "{:.0%}".format, "number": "{:,}".format}
    templates.globals |= {"titles": titles, "trajectory_titles": TITLES, "figures": figures}
    return templates.get_template("report.html").render(
        settings=settings,
        simulated=results.log.submissions["student_id"].str.starts_with(SIMULATED_IDS).any(),
        plotly=get_plotlyjs(),
        **_for_instructors(results, language, settings),
        **_for_researchers(results, settings),
    )


def _for_instructors(results: Results, language: Language, settings: ReportSettings) -> dict[str, Any]:
    log = results.log
    work = course.exercises(log)
    students = course.standings(work, results.forecasts, results.sequences)
    concepts, mastery = course.mastery(log, work)
    problems = course.problem_table(log, work, students).to_dicts()
    for number, problem in enumerate(problems):
        rows = log.submissions.filter(problem_id=problem["problem_id"])
        problem.update(number=number, mistakes=commonest_mistakes(rows, language))
    listed = students.head(0 if settings.class_level else settings.student_pages)
    return {
        "totals": {
            "students": len(students),
            "problems": work["problem_id"].n_unique(),
            "submissions": len(log.submissions),
            "exercises": len(work),
            "latest": log.submissions["time"].max(),
            "first_correct": work["first_correct"].mean(),
            "solved": work["solved"].mean(),
            **students.select(pl.col("at_risk", "in_training").sum()).row(0, named=True),
        },
        "threshold": course.AT_RISK,
        "students": student_pages(listed, log.submissions, mastery, language),
        "problems": problems,
        "concepts": concepts.to_dicts(),
    }


def _for_researchers(results: Results, settings: ReportSettings) -> dict[str, Any]:
    points = results.points.with_row_index()
    named = points.clear() if settings.class_level else points
    return {
        "metrics": results.metrics,
        "histories": results.histories,
        "calibration": curves.calibration(results.scores),
        "by_problem": curves.by_problem(results.scores),
        "points": points,
        "path": figures.one_path(named),
        "programs": named.select("student_id", "attempt", "score", "code", in_training=course.IN_TRAINING).to_dicts(),
        "trajectories": results.trajectories,
    }
