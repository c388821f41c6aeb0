"""A pretrained model that a setting names: a folder, or a model on Hugging Face."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from okt_core.errors import OktError

FILES = ["*.json", "*.txt", "*.model", "model*.safetensors"]  # no pickles, and no code


@contextmanager
def pretrained(setting: str, name: str) -> Iterator[Path]:
    """Yield the model's folder. Load it inside the block, so that a fault names the setting."""
    from huggingface_hub import snapshot_download  # slow to import, and the default does without

    try:
        yield Path(
            name if Path(name).is_dir() else snapshot_download(name, allow_patterns=FILES, ignore_patterns="*/*")
        )
    except (OSError, ValueError) as error:
        raise OktError(
            f"{setting}: could not load {name} as a model with safetensors weights. With no network here, "
            f"run `hf download {name} --local-dir FOLDER` elsewhere, and name that folder instead.\n{error}"
        ) from None
