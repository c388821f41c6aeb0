"""The report: one HTML file that needs nothing else."""

import re
from dataclasses import dataclass
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from plotly.offline import get_plotlyjs

from okt_core.evaluation import curves
from okt_core.evaluation.metrics import LOWER_IS_BETTER
from okt_core.logs.schema import Log, content_hash
from okt_core.report import figures, titles
from okt_core.report.course import Course
from okt_core.report.figures import IN_TRAINING
from okt_core.report.listings import clip, numbered
from okt_core.report.problems import problem_pages, to_go_over
from okt_core.report.settings import ReportSettings
from okt_core.report.students import student_pages
from okt_core.settings import Language
from okt_core.teaching.mistakes import EXAMINED
from okt_core.teaching.work import counted, day, exercises, percent, problem_name
from okt_core.trajectories.schema import TITLES

SIMULATED_IDS = "simulated-"  # how the simulated course names its students
ENOUGH_STUDENTS = 20  # to state how accurate the model is, or that it beats a baseline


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
    backtest: dict[str, Any] | None


def render(results: Results, course: Course, language: Language, settings: ReportSettings) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (anchor, clip, counted, day, percent, problem_name, prose, numbered)
    templates.filters |= {each.__name__: each for each in helpers} | {"number": "{:,}".format}
    templates.globals |= {"titles": titles, "trajectory_titles": TITLES, "figures": figures}
    return templates.get_template("report.html").render(
        settings=settings,
        simulated=results.log.submissions["student_id"].str.starts_with(SIMULATED_IDS).any(),
        plotly=get_plotlyjs(),
        **_for_instructors(results, course, language, settings),
        **_for_researchers(results, settings),
    )


def anchor(name: str) -> str:
    """The same in every report, so that a link outlives the next refresh."""
    return content_hash(name)[:12]


def prose(text: str) -> Markup:
    """What stands between backticks is set as code. JavaScript may have backticks of its own."""
    return Markup(re.sub(r"(?<!\S)`(.+?)`(?![^\s.,])", r"<code>\1</code>", escape(text)))


def _for_instructors(results: Results, course: Course, language: Language, settings: ReportSettings) -> dict[str, Any]:
    submissions = results.log.submissions
    work = exercises(submissions)
    trained = results.sequences.filter(IN_TRAINING)["student_id"].unique()
    students = course.students.with_columns(in_training=pl.col("student_id").is_in(trained.implode()))
    listed = students.head(0 if settings.class_level else settings.student_pages)
    problems = problem_pages(course, language, settings.class_level)
    return {
        "totals": {
            "students": len(students),
            "contacts": len(course.contacts),
            "long_silent": len(course.contacts.filter(status="Long silent")),
            "problems": work["problem_id"].n_unique(),
            "submissions": len(submissions),
            "cohorts": students["cohort"].n_unique(),
            "latest": submissions["time"].max(),
            "in_training": students["in_training"].sum(),
            "examined": EXAMINED if (~submissions["correct"]).sum() > EXAMINED else None,
            **work.select(pl.col("first_correct", "solved", "attempts").mean()).row(0, named=True),
        },
        "statuses": course.contacts.group_by("status").len().sort("status").rows(),
        "students": student_pages(listed, course, submissions, results.forecasts, language),
        "has_page": set(listed["student_id"]),
        "problems": problems,
        "solved": {problem["problem_id"]: problem["solved"] for problem in problems},
        "mistakes": to_go_over(problems),
        "concepts": course.concepts.to_dicts(),
        "learning": course.curves.rows_by_key("concept", named=True),
        "backtest": results.backtest,
        "enough_students": ENOUGH_STUDENTS,
    }


def _for_researchers(results: Results, settings: ReportSettings) -> dict[str, Any]:
    points = results.points.with_row_index()
    named = points.clear() if settings.class_level else points
    return {
        "metrics": results.metrics,
        "lower_is_better": LOWER_IS_BETTER,
        "histories": results.histories,
        "calibration": curves.calibration(results.scores),
        "by_problem": curves.by_problem(results.scores),
        "points": points,
        "path": figures.one_path(named),
        "programs": named.select("student_id", "attempt", "score", "code", in_training=IN_TRAINING).to_dicts(),
        "trajectories": results.trajectories,
    }
