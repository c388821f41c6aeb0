import numpy as np
import polars as pl
import pytest

from okt_core.encoders.outputs import NOT_KNOWN, OTHER, OUTPUTS
from okt_core.encoders.pretraining import distinct_programs, pretrain_encoder, with_targets
from okt_core.encoders.settings import CodeEncoderSettings
from okt_core.errors import OktError
from okt_core.logs.schema import SUBMISSIONS
from okt_core.training.settings import TrainingSettings


def programs(count):
    """Programs that pass if their first statement is `yes`, and whose others are noise."""
    rng = np.random.default_rng(0)
    leaves = np.column_stack([rng.choice(["yes", "no"], count), rng.choice(list("abcdef"), (count, 2))])
    return pl.DataFrame(
        {
            "code_hash": [f"{index:04}" for index in range(count)],
            "labels": [
                ["program", *(part for leaf in row for part in ("if_statement", leaf))] for row in leaves.tolist()
            ],
            "parents": [[-1, 0, 1, 0, 3, 0, 5]] * count,
            "problem_id": "p",
            "score": (leaves[:, 0] == "yes").astype(float),
            "tests": pl.Series([None] * count, dtype=SUBMISSIONS["tests"]),
        }
    )


def pretrained(training, validation, name="recursive", epochs=5):
    schedule = TrainingSettings(epochs=epochs, batch_size=16, learning_rate=0.03)
    settings = CodeEncoderSettings(name=name, size=16, node_size=8, training=schedule)
    return pretrain_encoder(programs(200), training, validation, settings, seed=0)


@pytest.mark.parametrize("name", ["astnn", "recursive"])
def test_it_learns_the_outputs_of_programs_that_it_never_saw(name):
    rows = programs(200)
    _, _, accuracy = pretrained(rows[:150], rows[140:], name)
    commonest = rows[:150]["score"].mode().min()
    assert accuracy["held_out_programs"] == 50
    assert accuracy["commonest_output_accuracy"] == (rows[150:]["score"] == commonest).mean()
    assert accuracy["output_accuracy"] > 0.95


def test_validation_on_other_problems_gives_no_accuracy():
    rows = programs(40)
    _, history, accuracy = pretrained(rows[:30], rows[30:].with_columns(problem_id=pl.lit("q")), epochs=1)
    assert (history.validation, accuracy) == ([], {"held_out_programs": 0})


def test_training_with_nothing_parsed_is_refused():
    rows = programs(3).with_columns(code_hash=pl.lit("has no tree"))
    with pytest.raises(OktError, match="No training submission parses"):
        pretrained(rows, rows)


def outputs(rows):
    distinct = distinct_programs(rows, rows)
    return with_targets(distinct, distinct)["output"].to_list()


def test_outputs_are_test_results_in_any_order_where_a_problem_has_them():
    one, two = {"test_id": "1", "verdict": "passed"}, {"test_id": "2", "verdict": "failed"}
    tests = pl.Series([[one, two], [two, one], [one, two | {"verdict": "error"}], None, []], dtype=SUBMISSIONS["tests"])
    assert outputs(programs(5).with_columns(tests=tests)) == [0, 0, 1, NOT_KNOWN, NOT_KNOWN]


def test_rare_outputs_share_a_class():
    found = outputs(programs(OUTPUTS + 3).with_columns(score=pl.int_range(pl.len()) / 100))
    assert sorted(found) == [*range(OUTPUTS), OTHER, OTHER, OTHER]
