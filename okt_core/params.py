"""params.yaml, checked and typed."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from okt_core import layout
from okt_core.encoders.settings import CodeEncoderSettings, PromptEncoderSettings
from okt_core.errors import OktError
from okt_core.evaluation.settings import EvaluationSettings
from okt_core.generator.settings import GeneratorSettings, JointSettings
from okt_core.logs.settings import LogSettings, SimulationSettings, SnapshotSettings, SplitSettings
from okt_core.predictor.settings import PredictorSettings
from okt_core.report.settings import ReportSettings
from okt_core.settings import Count, Language, Settings
from okt_core.syntax.settings import ParsingSettings
from okt_core.tracers.settings import TracerSettings
from okt_core.trajectories.settings import TrajectorySettings

PRESETS = Path(__file__).parent / "presets"


@dataclass(frozen=True)
class Params(Settings):
    seed: Count = 0
    language: Language = "java"
    simulate: list[SimulationSettings] = field(default_factory=lambda: [SimulationSettings()])
    log: LogSettings = field(default_factory=LogSettings)
    snapshot: SnapshotSettings = field(default_factory=SnapshotSettings)
    parsing: ParsingSettings = field(default_factory=ParsingSettings)
    split: SplitSettings = field(default_factory=SplitSettings)
    code_encoder: CodeEncoderSettings = field(default_factory=CodeEncoderSettings)
    prompt_encoder: PromptEncoderSettings = field(default_factory=PromptEncoderSettings)
    tracer: TracerSettings = field(default_factory=TracerSettings)
    generator: GeneratorSettings = field(default_factory=GeneratorSettings)
    joint: JointSettings = field(default_factory=JointSettings)
    predictor: PredictorSettings = field(default_factory=PredictorSettings)
    evaluation: EvaluationSettings = field(default_factory=EvaluationSettings)
    report: ReportSettings = field(default_factory=ReportSettings)
    trajectories: TrajectorySettings = field(default_factory=TrajectorySettings)
    orchestration: dict[str, Any] = field(default_factory=dict)  # flows/ checks this one


def load_params(path: Path = layout.PARAMS) -> Params:
    try:
        return check_params(YAML(typ="safe").load(path), path)
    except FileNotFoundError:
        raise OktError(f"There is no {path} here. Run this in a workspace, or make one with `okt init`.") from None
    except YAMLError as error:
        raise OktError(f"{path} is not valid YAML: {error}") from None


def check_params(values: object, source: Path | str) -> Params:
    return check_section(Params, _filled(values, asdict(Params())), source)


def _filled(values: object, defaults: object) -> object:
    """Sections of one class differ in their defaults, so a key left out must take its section's, not the class's."""
    if not (isinstance(values, dict) and isinstance(defaults, dict)):
        return values
    return defaults | {key: _filled(value, defaults.get(key)) for key, value in values.items()}


def check_section[Section: Settings](kind: type[Section], values: object, source: Path | str, *under: str) -> Section:
    """`under` are the keys that lead to the section."""
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        faults = [
            f"{source}: {'.'.join(map(str, [*under, *fault['loc']]))}: "
            + ("no such setting" if fault["type"] == "unexpected_keyword_argument" else fault["msg"])
            for fault in error.errors()
        ]
        raise OktError("\n".join(faults)) from None


def merge(document: dict[str, Any], overrides: Mapping[str, Any]) -> None:
    """Set values in place, which keeps the comments. Keys may be dotted, nested or both."""
    for key, value in overrides.items():
        name, dot, rest = str(key).partition(".")
        change = {rest: value} if dot else value
        if isinstance(change, Mapping) and change:
            if not isinstance(document.get(name), dict):
                document[name] = {}
            if name == "max_score":  # its keys are problems' ids, such as 1.2
                document[name].update(change)
            else:
                merge(document[name], change)
        else:
            document[name] = change


def read_preset(name: str) -> dict[str, Any]:
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}
    if name in presets:
        return YAML().load(presets[name])
    if name == "default":
        return {}
    raise OktError(f"There is no preset {name}. The presets are {', '.join(sorted({'default', *presets}))}.")
