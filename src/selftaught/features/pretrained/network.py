"""A Hugging Face model, loaded without running any code of its own."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.errors import InputError
from selftaught.execution import import_extra, row_blocks
from selftaught.features.pretrained.source import silenced

_LOCAL = {"local_files_only": True, "trust_remote_code": False}
_INPUTS = {"image": "pixel_values", "text": "input_ids"}
_BATCH = 8  # texts; more only add padding
_MOST_CHARACTERS_PER_TOKEN = 20  # spares tokenising what would be cut off anyway


class Network:
    """Embeds texts, or square RGB pictures of 0..1. Each call runs on one core."""

    def __init__(self, folder: Path, name: str, kind: str) -> None:
        self.torch = import_extra("torch", "pretrained")
        transformers = import_extra("transformers", "pretrained")
        try:
            with silenced():
                self.model = _load(transformers, folder, kind, self.torch.float32)
                if kind == "text":
                    self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_LOCAL)
        except (
            OSError,
            ValueError,
            RuntimeError,
            import_extra("safetensors", "pretrained").SafetensorError,
        ) as error:
            reason = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot use {name} as an encoder of {kind}: {reason}") from error
        self.settings = _json(folder / "preprocessor_config.json") | _json(folder / "1_Pooling/config.json")
        self._tokenizing = threading.Lock()  # a tokenizer changes its own state on every call

    @property
    def side(self) -> int:
        """The size of picture that the model was made for."""
        size = self.settings.get("crop_size") or self.settings.get("size") or 224
        return min(filter(None, size.values())) if isinstance(size, dict) else size

    def embed_pictures(self, pictures: Sequence[np.ndarray], patch_weight: float) -> np.ndarray:
        """A transformer's class token beside its mean patch, or a convolutional network's mean."""
        mean, spread = (np.float32(self.settings.get(key, 0.5)) for key in ("image_mean", "image_std"))
        pixels = self.torch.from_numpy((np.stack(pictures) - mean) / spread).permute(0, 3, 1, 2)
        states = self._run(pixel_values=pixels)
        if states.ndim == 4:
            return _unit(states.mean(axis=(2, 3)))
        return np.hstack([_unit(states[:, 0]), patch_weight * _unit(states[:, 1:].mean(axis=1))])

    def embed_texts(self, texts: Sequence[str], most_tokens: int) -> np.ndarray:
        """The mean over each text's first tokens, or its class token if the model asks for that."""
        order, found = np.argsort([len(text) for text in texts]), []
        for rows in row_blocks(len(texts), _BATCH):  # texts of like length need little padding
            batch = [
                texts[i][: _MOST_CHARACTERS_PER_TOKEN * most_tokens].encode(errors="replace").decode()
                for i in order[rows]
            ]
            with self._tokenizing:
                most = min(most_tokens, self.tokenizer.model_max_length)
                tokens = self.tokenizer(
                    batch, padding=True, truncation=True, max_length=most, return_tensors="pt"
                )
            states = self._run(**tokens) * tokens["attention_mask"].numpy()[..., None].astype(np.float32)
            found.append(states[:, 0] if self.settings.get("pooling_mode_cls_token") else states.sum(axis=1))
        return _unit(np.vstack(found)[np.argsort(order)])

    def _run(self, **inputs: Any) -> np.ndarray:
        threads = self.torch.get_num_threads()
        self.torch.set_num_threads(1)
        try:
            with self.torch.inference_mode():
                return self.model(**inputs).last_hidden_state.numpy()
        finally:
            self.torch.set_num_threads(threads)


def _load(transformers: Any, folder: Path, kind: str, dtype: Any) -> Any:
    model, report = transformers.AutoModel.from_pretrained(
        folder, use_safetensors=True, output_loading_info=True, **_LOCAL
    )
    if absent := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its files lack the weights {absent[0]}")
    model = getattr(model, "vision_model" if kind == "image" else "text_model", model)
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    if model.main_input_name != _INPUTS[kind]:
        raise ValueError(f"it takes {model.main_input_name}, not {_INPUTS[kind]}")
    return model.to(dtype).eval()


def _json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)
