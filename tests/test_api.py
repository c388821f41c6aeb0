import gc
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import okt_core as okt
from okt_core import layout
from okt_core.logs.schema import Log
from tests.tiny import TINY

PROGRAMS = {
    "python": "def task{problem}({name}):\n    {name} //= {value}\n    return {name}\n",
    "c": '#include <stdio.h>\nvoid task{problem}(int {name}) {{\n    printf("%d", {name} / {value});\n}}\n',
    "cpp": "#include <iostream>\nvoid task{problem}(int {name}) {{\n    std::cout << {name} / {value};\n}}\n",
    "javascript": "function task{problem}({name}) {{\n    const half = {name} / {value};\n    return half;\n}}\n",
}


def test_importing_the_package_imports_no_library():
    code = "import sys, okt_core; print(sorted({'polars', 'numpy', 'torch', 'pydantic'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_fit_gives_the_pipelines_model_and_cleans_up_after_itself(trained, tmp_path):
    log = Log.load(trained / layout.SNAPSHOT)
    model = okt.fit(log, settings=TINY)
    expected = okt.load(trained / layout.MODEL).predict_next(log)
    assert_frame_equal(model.predict_next(log), expected)

    model.save(tmp_path / "model")
    folder = model.folder
    del model
    gc.collect()
    assert not folder.exists()
    assert_frame_equal(okt.load(tmp_path / "model").predict_next(log), expected)


@pytest.mark.parametrize("language", PROGRAMS)
def test_other_languages_go_from_a_frame_to_scores_and_hints(language):
    rows = [
        (
            f"s{student}",
            problem,
            PROGRAMS[language].format(problem=problem, name=f"n{student}", value=value),
            value == 2,
        )
        for student in range(14)
        for problem in range(3)
        for value in (3, 2)[(student + problem) % 2 : 1 if (student, problem) == (0, 2) else 2]
    ]
    frame = pl.DataFrame(rows, ["student", "problem", "code", "correct"], orient="row").with_row_index("order")
    log = okt.read_log(frame)
    model = okt.fit(log, settings=TINY)
    assert model.manifest.language == language
    assert all("task1" in code for code in model.predict_next(log, problem="1")["predicted_code"])
    assert_frame_equal(model.predict_next(log, problem=1), model.predict_next(log, problem="1"))
    assert model.hints(log)["fixed_code"].to_list() == [PROGRAMS[language].format(problem=2, name="n0", value=2)]
    assert model.embed(frame["code"][:2].to_list()).any(axis=1).all()
    scores = okt.evaluate(model, log)
    assert scores["students"] + scores["left_out_students"] == 14 > scores["left_out_students"]


def test_a_mistyped_setting_is_named(trained):
    with pytest.raises(okt.OktError, match=r"tracer\.sise: no such setting"):
        okt.fit(Log.load(trained / layout.SNAPSHOT), settings={"tracer.sise": 3})


def test_a_path_is_not_taken_for_a_log():
    with pytest.raises(okt.OktError, match=r"not a str\. Read it first"):
        okt.fit("export.csv")


def test_a_split_file_that_fit_would_never_see_is_refused():
    with pytest.raises(okt.OktError, match=r"Give the file to `fit`"):
        okt.read_log("export.csv", split_file="fold0.csv")
