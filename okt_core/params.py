"""params.yaml, checked and typed."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from okt_core import layout
from okt_core.errors import OktError
from okt_core.predictor.settings import PredictorSettings
from okt_core.settings import Count, Language, Settings


@dataclass(frozen=True)
class Params(Settings):
    seed: Count = 0
    language: Language = "java"
    predictor: PredictorSettings = field(default_factory=PredictorSettings)


def load_params(path: Path = layout.PARAMS) -> Params:
    try:
        return check_params(YAML(typ="safe").load(path), path)
    except FileNotFoundError:
        raise OktError(f"There is no {path} here. Run this in a workspace, or make one with `okt init`.") from None
    except YAMLError as error:
        raise OktError(f"{path} is not valid YAML: {error}") from None


def check_params(values: object, source: Path | str) -> Params:
    try:
        return TypeAdapter(Params).validate_python(values)
    except ValidationError as error:
        faults = [
            f"{source}: {'.'.join(map(str, fault['loc']))}: "
            + ("no such setting" if fault["type"] == "unexpected_keyword_argument" else fault["msg"])
            for fault in error.errors()
        ]
        raise OktError("\n".join(faults)) from None
