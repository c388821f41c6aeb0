"""Reading and editing a workspace's params.yaml."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, SafeConstructor, YAMLError

from flows.workspace.fingerprints import tracer_file
from flows.workspace.graph import GRAPH_VERSION, declared_stages, graph_version
from flows.workspace.settings import OrchestrationSettings
from okt_core import layout
from okt_core.errors import OktError
from okt_core.files import atomic_write
from okt_core.params import Params, check_params, check_section, load_params, merge


class AsWritten(SafeConstructor):
    """Keys and dates stay text. DVC fails on a params.yaml with a date, or with both numbers and text as keys."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        return {self.construct_scalar(key): self.construct_object(value, deep) for key, value in node.value}


AsWritten.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def load_settings() -> tuple[Params, OrchestrationSettings]:
    stages = declared_stages()
    if graph_version(stages) < GRAPH_VERSION:
        raise OktError("An earlier release of OKT made this workspace. Run `okt upgrade`, which keeps all that it has.")
    if graph_version(stages) > GRAPH_VERSION:
        raise OktError("A later release of OKT made this workspace. Install that one.")
    params = load_params()
    return params, check_orchestration(params, stages)


def check_orchestration(params: Params, stages: Iterable[str]) -> OrchestrationSettings:
    settings = check_section(OrchestrationSettings, params.orchestration, layout.PARAMS, "orchestration")
    if unknown := sorted(set(settings.pools) - set(stages)):
        raise OktError(f"{layout.PARAMS}: orchestration.pools: no such stage: {', '.join(unknown)}")
    return settings


def read_value(text: str) -> Any:
    yaml = YAML(typ="safe")
    yaml.Constructor = AsWritten
    return yaml.load(text)


def parse_overrides(assignments: Iterable[str], source: str = "--set") -> dict[str, Any]:
    """Turn `key=value` texts, whose values are YAML, into a mapping."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise OktError(f"{source} {assignment}: expected key=value, as in tracer.training.epochs=5.")
        try:
            overrides[key.strip()] = read_value(value)
        except YAMLError as error:
            raise OktError(f"{source} {assignment}: the value is not valid YAML: {error}") from None
    return overrides


def parse_typed_overrides(text: str) -> dict[str, Any]:
    """A box in the UI: `key=value` lines, or else YAML as in params.yaml, of which JSON is a kind."""
    with suppress(YAMLError):
        if not re.match(r"\s*[\w.]+\s*=", text) and isinstance(mapping := read_value(text), dict):
            return mapping
    return parse_overrides(filter(str.strip, text.splitlines()), "overrides:")


def params_for_log(path: Path, prompts: Path | None, assignments: Iterable[str]) -> Params:
    """The default settings with `--set` applied, for a command that reads a log outside any workspace."""
    document: dict[str, Any] = {"log": {"path": path, "prompts": prompts}}
    merge(document, parse_overrides(assignments))
    return check_params(document, "--set")


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `after` that `before` does not have, by dotted key."""
    old = leaves(before)
    return {key: value for key, value in leaves(after).items() if key not in old or old[key] != value}


def leaves(document: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in document.items():
        if isinstance(value, Mapping) and value:
            flat |= {f"{key}.{rest}": leaf for rest, leaf in leaves(value).items()}
        else:
            flat[key] = value
    return flat


def read_document(path: Path) -> dict[str, Any]:
    try:
        return YAML().load(path)
    except YAMLError as error:
        raise OktError(f"{path} is not valid YAML: {error}") from None


def write_document(document: dict[str, Any], path: Path) -> None:
    yaml = YAML()
    yaml.width = 200
    yaml.indent(sequence=4, offset=2)
    yaml.representer.add_representer(type(None), lambda out, _: out.represent_scalar("tag:yaml.org,2002:null", "null"))
    with atomic_write(path) as draft:
        yaml.dump(document, draft)


def with_changes(changes: Mapping[str, Any]) -> dict[str, Any]:
    """params.yaml with these values in it, unless they would make it invalid."""
    document = read_document(layout.PARAMS)
    merge(document, changes)
    params = check_params(document, "overrides")
    check_orchestration(params, declared_stages())
    tracer_file(params.tracer.name)
    return document


def change_params(changes: Mapping[str, Any]) -> None:
    write_document(with_changes(changes), layout.PARAMS)


def advance_snapshot() -> None:
    change_params({"snapshot.generation": load_params().snapshot.generation + 1})
