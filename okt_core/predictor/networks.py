"""A model folder's neural networks, run on students' histories."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from okt_core import layout
from okt_core.files import read_json
from okt_core.predictor.folder import intact
from okt_core.syntax.settings import PARSERS, ParsingSettings
from okt_core.tracers.trace import Trace
lazy from okt_core.encoders.code import CodeEncoder
lazy from okt_core.encoders.prompts import PromptEncoder
lazy from okt_core.generator.writer import Writer
lazy from okt_core.tracers.inputs import to_histories
lazy from okt_core.tracers.knowledge import KnowledgeModel
lazy from okt_core.training.device import pick_device


@dataclass(frozen=True)
class Networks:
    """Each is loaded when it is first needed. `cache` is a folder in which to keep code vectors."""

    folder: Path
    cache: Path | None = None
    tracer: str | None = None  # a `module:Class` that the caller trusts
    worker: Executor | None = None  # where the tracer runs, if not here

    @cached_property
    def parsing(self) -> ParsingSettings:
        """The code encoder's."""
        with intact(self.folder):
            stored = read_json(self.folder / layout.CODE_ENCODER.name / PARSERS)
        return ParsingSettings({stored["language"]: stored["parsers"]})

    @cached_property
    def code_encoder(self) -> CodeEncoder:
        with intact(self.folder):
            return CodeEncoder.load(self.folder / layout.CODE_ENCODER.name)

    @cached_property
    def prompt_encoder(self) -> PromptEncoder:
        with intact(self.folder):
            return PromptEncoder.load(self.folder / layout.PROMPT_ENCODER.name)

    @cached_property
    def knowledge(self) -> KnowledgeModel:
        with intact(self.folder):
            return KnowledgeModel.load(self.folder / layout.JOINT.name / "knowledge", self.tracer).to(pick_device())

    @cached_property
    def writer(self) -> Writer:
        with intact(self.folder):
            return Writer.load(self.folder / layout.JOINT.name / "generator")

    def trace(self, rows: pl.DataFrame, problems: pl.DataFrame) -> Trace:
        """`rows` are whole histories, in order."""
        if self.worker:
            return self.worker.submit(replace(self, worker=None).trace, rows, problems).result()
        prompts = self.prompt_encoder.embed(problems["prompt"].to_list())
        code = self.code_encoder.embed(rows["code"].to_list(), self.cache)
        return self.knowledge.trace_all(to_histories(rows, problems, prompts, code, self.knowledge.course))
