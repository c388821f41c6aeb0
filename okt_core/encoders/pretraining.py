"""Training a code encoder on labels that the log already has."""

from pathlib import Path

import numpy as np
import polars as pl
import torch

from okt_core.encoders.code import CodeEncoder, without_comments
from okt_core.encoders.lexical_fitting import fit_lexical, spread
from okt_core.encoders.outputs import NOT_KNOWN, OTHER, OUTPUTS, OutputModel, ProgramBatch
from okt_core.encoders.settings import CodeEncoderSettings
from okt_core.encoders.trees import Frame, TreeEncoder, common_labels, trees_of
from okt_core.errors import OktError
from okt_core.settings import Language
from okt_core.syntax.settings import ParsingSettings
from okt_core.training.batches import Batches, by_length
from okt_core.training.device import device_of, move
from okt_core.training.history import History
from okt_core.training.loop import train

PROGRAM = ["code_hash", "problem_id"]
SPREAD_SAMPLE = 500


def pretrain_code_encoder(
    trees: Frame,
    sequences: Frame,
    language: Language,
    parsing: ParsingSettings,
    settings: CodeEncoderSettings,
    seed: int,
    checkpoints: Path | None = None,
) -> tuple[CodeEncoder, History, dict[str, float]]:
    """`pretrain_encoder` on the training rows of `sequences`, and a lexical part beside it."""
    training, validation = (sequences.lazy().filter(split=side) for side in ("train", "validation"))
    encoder, history, accuracy = pretrain_encoder(trees, training, validation, settings, seed, checkpoints)
    lexical = None
    if settings.lexical_size:
        rows = training.head(settings.max_programs).collect()  # whole students, as style shows across problems
        tree_spread = spread(encoder.compute(trees_of(rows["code_hash"], trees).head(SPREAD_SAMPLE)))
        rows = rows.with_columns(without_comments(rows["code"].to_list(), language))
        lexical = fit_lexical(rows, settings.lexical_size, tree_spread, seed)
    return CodeEncoder(encoder, language, parsing.parsers_for(language), lexical), history, accuracy


def pretrain_encoder(
    trees: Frame,
    training: Frame,
    validation: Frame,
    settings: CodeEncoderSettings,
    seed: int,
    checkpoints: Path | None = None,
) -> tuple[TreeEncoder, History, dict[str, float]]:
    """The encoder, its losses, and its accuracy on the outputs of validation programs that training does not have.

    `trees` has code_hash, labels and parents. The rows have code_hash, problem_id, score and tests.
    """
    seen = distinct_programs(training, trees)
    if seen.is_empty():
        raise OktError("No training submission parses, so no code encoder can be trained. Check `language`.")
    unseen = distinct_programs(validation, trees).join(seen, on=PROGRAM, how="anti", maintain_order="left")
    taught, held_out = (
        with_trees(with_targets(programs, seen), trees, settings.max_programs, seed) for programs in (seen, unseen)
    )

    torch.manual_seed(seed)
    encoder = TreeEncoder(settings, common_labels(taught))
    model = OutputModel(encoder.network, settings.size, seen["problem_id"].n_unique())
    size = settings.training.batch_size
    epoch, validation_batches = Programs(encoder, taught, size).batches, Programs(encoder, held_out, size).batches()
    history = train(
        model, epoch, validation_batches, settings.training, seed=seed, name="code encoder", checkpoints=checkpoints
    )
    return encoder, history, accuracy(model, validation_batches, held_out["output"])


def distinct_programs(rows: Frame, trees: Frame) -> pl.DataFrame:
    """Each parsed program with the score and, as text, the test results of its first submission."""
    programs = rows.lazy().select(*PROGRAM, "score", "tests").unique(PROGRAM, keep="first", maintain_order=True)
    verdict = pl.concat_str(pl.element().struct.field("test_id"), pl.element().struct.field("verdict"), separator="=")
    results = pl.when(pl.col("tests").list.len() > 0).then(
        pl.col("tests").list.eval(verdict).list.sort().list.join(" ")
    )
    programs = programs.join(trees.lazy().select("code_hash"), on="code_hash", how="semi")
    return programs.with_columns(tests=results).sort(PROGRAM).collect()


def with_targets(programs: pl.DataFrame, seen: pl.DataFrame) -> pl.DataFrame:
    """Number the problems and outputs as `seen` has them. A problem that `seen` lacks is left out."""
    problems = seen.group_by("problem_id").agg(tested=pl.col("tests").is_not_null().any())
    problems = problems.sort("problem_id").with_row_index("problem")

    def described(table: pl.DataFrame) -> pl.DataFrame:
        result = pl.when("tested").then("tests").otherwise(pl.col("score").cast(pl.String))
        return table.join(problems, on="problem_id", maintain_order="left").with_columns(result=result)

    counts = described(seen).drop_nulls("result").group_by("problem", "result").len()
    ranked = counts.sort("len", "result", descending=[True, False]).with_columns(
        output=pl.int_range(pl.len()).over("problem")
    )
    classes = ranked.filter(pl.col("output") < OUTPUTS).drop("len")
    output = pl.when(pl.col("result").is_null()).then(NOT_KNOWN).otherwise(pl.col("output").fill_null(OTHER))
    targets = described(programs).join(classes, on=["problem", "result"], how="left", maintain_order="left")
    return targets.select(
        "code_hash", pl.col("problem").cast(pl.Int64), pl.col("score").cast(pl.Float32), output=output
    )


def with_trees(programs: pl.DataFrame, trees: Frame, limit: int, seed: int) -> pl.DataFrame:
    sample = programs[np.random.default_rng(seed).permutation(len(programs))[:limit]]
    return sample.join(trees_of(sample["code_hash"], trees), on="code_hash", maintain_order="left")


class Programs:
    def __init__(self, encoder: TreeEncoder, programs: pl.DataFrame, batch_size: int) -> None:
        self.forest = encoder.forest(programs)
        self.targets = [programs[name].to_numpy() for name in ("problem", "score", "output")]
        self.batch_size = batch_size

    def batches(self, rng: np.random.Generator | None = None) -> Batches:
        return Batches(by_length(self.forest.sizes, self.batch_size, rng), self.build)

    def build(self, chosen: np.ndarray) -> ProgramBatch:
        return ProgramBatch(self.forest.levels(chosen), *(torch.from_numpy(each[chosen]) for each in self.targets))


def accuracy(model: OutputModel, batches: Batches, outputs: pl.Series) -> dict[str, float]:
    known = int((outputs != NOT_KNOWN).sum())
    if not known:
        return {"held_out_programs": 0}
    return {
        "held_out_programs": known,
        "output_accuracy": sum(model.hits(move(batch, device_of(model))) for batch in batches) / known,
        "commonest_output_accuracy": int((outputs == 0).sum()) / known,
    }
