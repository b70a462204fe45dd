"""The embedding of a picture by a pretrained network, through transformers."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from eca_plugins.readers.pictures import Picture

_PREPROCESSING = "preprocessor_config.json"
# Weights in other formats are pickles, which can run code.
_FILES = ["config.json", _PREPROCESSING, "*.safetensors", "*.safetensors.index.json"]


@dataclass(frozen=True)
class Network:
    """A loaded network, whose `name` ends in its revision, and the input that it was trained on."""

    name: str
    model: Any
    side: int
    mean: list[float]
    deviation: list[float]

    def embed(self, picture: Picture) -> dict[str, float]:
        """The network's summary of the whole picture, which is padded to a square, not cropped."""
        import torch

        spare = [self.side - length for length in picture.grey.shape]
        padding = [(extra // 2, extra - extra // 2) for extra in spare]
        square = (np.pad(picture.rgb, [*padding, (0, 0)], "edge") - self.mean) / self.deviation
        batch = torch.tensor(square.transpose(2, 0, 1)[None], dtype=torch.float32)
        with torch.inference_mode():
            output = self.model(pixel_values=batch)
        # A transformer's first token is its summary; its pooler may be an untrained layer.
        states = output.last_hidden_state[0]
        values = states[0] if states.ndim == 2 else states.mean(dim=(1, 2))
        prefix = Path(self.name.rpartition("@")[0]).name
        return {f"{prefix}_{at}": value for at, value in enumerate(values.tolist())}


def is_network(name: str) -> bool:
    """Whether a descriptor's name is that of a repository or a folder."""
    return "/" in name or "\\" in name


@lru_cache(maxsize=2)
def load_network(given: str) -> Network:
    """The network that is given as NAME or NAME@REVISION.

    It raises ImportError and not ValueError, since no image is at fault and none could be read.
    """
    if not (find_spec("transformers") and find_spec("torch")):
        raise ImportError(f'The network {given} needs `pip install "eca-automl[networks]"`.')
    import torch
    from transformers import AutoModel

    try:
        folder, name = _fetch(given)
        inputs = json.loads((folder / _PREPROCESSING).read_text("utf-8"))
        size = inputs.get("crop_size") or inputs["size"]
        side = size if isinstance(size, int) else min(size.values())
        model = AutoModel.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
        return Network(name, model.eval(), side, inputs["image_mean"], inputs["image_std"])
    except Exception as error:  # The Hub's client and the loader have many kinds of their own.
        raise ImportError(f"Cannot load the network {given}: {error}") from error


def _fetch(given: str) -> tuple[Path, str]:
    """The network's folder, and its name with its commit or, if it is local, its weights' hash."""
    from huggingface_hub import snapshot_download

    has_revision = "@" in Path(given).name
    name, revision = given.rsplit("@", 1) if has_revision else (given, None)
    if not (Path(name).is_absolute() or Path(name).is_dir()):
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_FILES))
        return folder, f"{name}@{folder.name}"
    folder, digest = Path(name).resolve(strict=True), hashlib.sha256()
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as weights:
            digest.update(hashlib.file_digest(weights, "sha256").digest())
    if revision not in (None, found := digest.hexdigest()[:40]):
        raise ValueError("its weights have changed. Put the earlier ones back, or fit again.")
    return folder, f"{folder}@{found}"
