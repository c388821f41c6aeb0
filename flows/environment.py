"""The environment that every `okt` command, and all that it starts, runs in."""

import os
import sysconfig
import tomllib
from pathlib import Path

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}


def prepare_environment() -> None:
    os.environ.update(NO_TELEMETRY)
    # A Python that OKT starts must not import from the current folder, which may hold a student's random.py.
    os.environ["PYTHONSAFEPATH"] = "1"
    # dvc.yaml calls `okt` by name, which must work when the virtual environment is not activated.
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", "")


def configured_server() -> str | None:
    """Prefect's API address, from the environment or the active profile, without the cost of importing Prefect."""
    if "PREFECT_API_URL" in os.environ:
        return os.environ["PREFECT_API_URL"] or None
    file = Path(os.environ.get("PREFECT_HOME", "~/.prefect"), "profiles.toml").expanduser()
    saved = tomllib.loads(file.read_text(encoding="utf-8")) if file.exists() else {}
    active = os.environ.get("PREFECT_PROFILE", saved.get("active"))
    return saved.get("profiles", {}).get(active, {}).get("PREFECT_API_URL")
