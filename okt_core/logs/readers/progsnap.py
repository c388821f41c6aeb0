"""ProgSnap2's events, folded into a row for each submission."""

from pathlib import Path

import polars as pl

from okt_core.errors import OktError
from okt_core.logs.cells.columns import CODE_TABLE_NAMES, Names, by_role, find_roles, identifier, require
from okt_core.logs.cells.rivals import without_rivals
from okt_core.logs.cells.scores import number
from okt_core.logs.cells.verdicts import truth
from okt_core.logs.readers.code import Beside
from okt_core.logs.readers.exports import Export
from okt_core.logs.readers.links import owners
from okt_core.logs.readers.sources import File
from okt_core.logs.readers.tables import is_named, read_table
from okt_core.logs.schema import PASSED
from okt_core.logs.settings import LogSettings

_VERDICTS = {"success": PASSED, "testfailed": "failed", "error": "error", "timeout": "timeout"}
_KINDS = ["Submit", "Run.Program", "Run.Test", "Compile", "Compile.Error", "Compile.Warning"]
_KIND = pl.col("event")


def holds_events(table: pl.DataFrame, names: Names) -> bool:
    heading = find_roles(table.columns, names).get("event")
    return bool(
        heading and table[heading].unique().str.contains(r"^\s*(Submit\s*$|Compile|(Run|File|Session)\.)").any()
    )


def read_events(table: pl.DataFrame, names: Names, source: Path, beside: Beside, settings: LogSettings) -> Export:
    table = without_rivals(table, names, {"time": None, **settings.columns}, source)
    require(table, names, source, "student", "problem", "time or order", "code or code_state")
    roles = find_roles(table.columns, names)
    rows = _fold(table.with_columns(_as_specified(table[roles["event"]])), names, source)
    server = pl.col("time").is_not_null() & ("clienttimestamp" not in roles.get("time", "").lower())
    scores = rows.select(number(pl.col("score").unique()))["score"]
    rows = rows.with_columns(
        time=pl.coalesce("time", "client_time"),
        zone=pl.when(server).then("zone").otherwise("client_zone"),
        reason=pl.when(pl.col("student") == "UNKNOWN").then(pl.lit("no student")).otherwise("reason"),
    )
    if not (scores > 1).any() and settings.max_score is None:  # as the specification has them
        rows = rows.with_columns(pl.col("max_score").fill_null("1"))
    dataset = beside.at(source.parent.as_posix())
    if "code" not in roles:
        roles["code"], rows = _with_code(rows, source, dataset, beside)
    return Export(source, "ProgSnap2", roles, rows, order_is_global=_order_is_global(dataset, beside.encoding))


def _as_specified(kinds: pl.Series) -> pl.Series:
    """Event types, in the specification's letter case."""
    spelt = {kind.lower(): kind for kind in _KINDS}
    distinct = kinds.drop_nulls().unique()
    return kinds.replace(distinct, [spelt.get(kind.strip().lower(), kind) for kind in distinct])


def _fold(table: pl.DataFrame, names: Names, source: Path) -> pl.DataFrame:
    """The Submit events, and the Run.Program events that belong to none, each with what its events say of it."""
    about = ["event", "event_id", "parent", "execution", "student", "problem", "code_state", "order", "time", "score"]
    about += ["test_id", "verdict", "extra_credit", "compiled", "compiler_message"]
    roles = find_roles(table.columns, names)
    events = by_role(table, {role: names[role] if role in roles else [] for role in about})
    events = events.filter(_KIND.is_in(_KINDS)).cast({"event": pl.Enum(_KINDS)})
    events = events.with_columns(owner=owners(events))
    own = pl.col("owner") == pl.col("row")
    rows = by_role(table.join(events.filter(own).select("row"), "row", "semi", maintain_order="left"), names)
    if rows.is_empty():
        raise OktError(f"{source} has no Submit or Run.Program events, so it holds no submissions.")

    def gathered(chosen: pl.Expr, values: dict[str, pl.Expr], summary: pl.Expr) -> pl.Series:
        found = events.lazy().filter(~own, chosen).select("owner", **values).drop_nulls().collect()
        found = found.group_by(row="owner").agg(found=summary)
        return rows.select("row").join(found, "row", "left", maintain_order="left")["found"]

    score, message, ok = pl.col("score"), pl.col("compiler_message"), pl.col("ok")
    said = _truth_of(events["compiled"])
    for_credit = score.is_not_null() | pl.col("extra_credit").is_null()
    compiled = pl.when(_KIND == "Compile").then(said).when(_KIND == "Compile.Error").then(False)
    verdicts = pl.struct("test_id", "verdict")
    tests = gathered(
        (_KIND == "Run.Test") & for_credit, {"test_id": pl.col("test_id"), "verdict": _verdict()}, verdicts
    )
    rows = rows.with_columns(
        score.fill_null(gathered(_KIND == "Run.Program", {"score": score}, score.last())),
        pl.col("compiled").fill_null(gathered(pl.lit(True), {"ok": compiled}, ok.all()).cast(pl.String)),
        message.fill_null(gathered(_KIND != "Compile.Warning", {"compiler_message": message}, message.str.join("\n"))),
        tests=_last_of_each_test(tests),
    )
    # Where students submit, a run that nothing graded was only a trial.
    ungraded = pl.all_horizontal(pl.col("score", "correct", "tests").is_null())
    trial = (_KIND == "Run.Program") & ungraded & (_KIND == "Submit").any()
    return rows.with_columns(reason=pl.when(trial).then(pl.lit("run but not submitted")))


def _truth_of(cells: pl.Series) -> pl.Expr:
    distinct = cells.drop_nulls().unique().to_frame().with_columns(said=truth(pl.first()))
    return pl.col(cells.name).replace_strict(*distinct, default=None, return_dtype=pl.Boolean)


def _last_of_each_test(tests: pl.Series) -> pl.Series:
    ids = pl.element().struct.field("test_id")
    repeats = (tests.list.eval(ids).list.n_unique() < tests.list.len()).any()
    return tests.list.filter(ids.is_last_distinct()) if repeats else tests


def _verdict() -> pl.Expr:
    by_score = pl.col("score").cast(pl.Float64, strict=False) >= 1
    return pl.coalesce(
        pl.col("verdict").str.to_lowercase().replace_strict(_VERDICTS, default=None, return_dtype=pl.String),
        by_score.replace_strict({True: PASSED, False: "failed"}, default=None, return_dtype=pl.String),
    )


def _order_is_global(dataset: list[File], encoding: str) -> bool:
    names = {"property": ["property"], "value": ["value"]}
    for file in dataset:
        if is_named(file, "datasetmetadata"):
            return ("EventOrderScope", "Global") in by_role(read_table(file, names, encoding), names).drop("row").rows()
    return False


def _with_code(rows: pl.DataFrame, source: Path, dataset: list[File], beside: Beside) -> tuple[str, pl.DataFrame]:
    """Look up each row's CodeStateID, in a table or in directories. The files of one submission are joined."""
    rows = rows.drop("code").with_columns(identifier("code_state"))
    depth = len(source.parts) - 1
    tables = [
        file for file in dataset if is_named(file, "codestates", "codestate") and len(file.path.parts) <= depth + 2
    ]
    if tables:
        codes = _from_table(tables[0], beside.encoding)
        return tables[0].path.name, rows.join(codes, on="code_state", how="left", maintain_order="left")
    tops = (file.path.parts[depth] for file in dataset if len(file.path.parts) > depth + 1)
    folder = next((source.parent / top for top in tops if top.lower().startswith("codestate")), None)
    if folder is None:
        raise OktError(
            f"{source} has no Code column, and there is no CodeStates table or folder of source files beside it. "
            "Code that is kept as Git commits or as keystrokes must be written out first."
        )
    of_student = beside.under(folder, rows["student"] + "/" + rows["code_state"])
    found = [one or other for one, other in zip(of_student, beside.under(folder, rows["code_state"]), strict=True)]
    return f"the files in {folder.name}", rows.with_columns(code=pl.Series(map(beside.code, found), dtype=pl.String))


def _from_table(file: File, encoding: str) -> pl.DataFrame:
    table = read_table(file, CODE_TABLE_NAMES, encoding)
    require(table, CODE_TABLE_NAMES, file.path, "code_state", "code")
    sections = by_role(table, CODE_TABLE_NAMES).with_columns(identifier("code_state")).drop_nulls("code")
    sections = sections.unique(["code_state", "section"], keep="last")
    if not sections["section"].count():
        return sections.select("code_state", "code")
    return sections.sort("section").group_by("code_state").agg(pl.col("code").str.join("\n"))
