"""The embeddings that models of format 1 were fitted with, where they differ from the encoder's own."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.execution import to_numpy
from selftaught.features.pretrained.network import LOCAL, Network, unit
from selftaught.features.pretrained.pictures import PATCH_WEIGHT
from selftaught.features.pretrained.texts import clipped


class _Format1Network(Network):
    def __init__(self, folder: Path, device: Any, tower: str, settings: str) -> None:
        super().__init__(folder, device)
        model = getattr(model := self.load(), tower, model)
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.settings = json.loads(path.read_bytes()) if (path := folder / settings).is_file() else {}

    def states(self, inputs: Any) -> np.ndarray:
        with self.running():
            return to_numpy(self.model(**self.placed(inputs)).last_hidden_state)


class Format1Pictures(_Format1Network):
    def __init__(self, folder: Path, device: Any) -> None:
        super().__init__(folder, device, "vision_model", "preprocessor_config.json")

    def embed(self, inputs: list[np.ndarray], size: int) -> np.ndarray:
        mean, spread = (np.float32(self.settings.get(key, 0.5)) for key in ("image_mean", "image_std"))
        pixels = (np.array(inputs, np.float32) / 255 - mean) / spread
        states = self.states({"pixel_values": self.torch.from_numpy(pixels).permute(0, 3, 1, 2)})
        if states.ndim == 4:
            return unit(states.mean(axis=(2, 3)))
        return np.hstack([unit(states[:, 0]), PATCH_WEIGHT * unit(states[:, 1:].mean(axis=1))])


class Format1Texts(_Format1Network):
    def __init__(self, folder: Path, device: Any) -> None:
        super().__init__(folder, device, "text_model", "1_Pooling/config.json")
        self.tokenizer = self.transformers.AutoTokenizer.from_pretrained(folder, **LOCAL)

    def embed(self, inputs: list[str], size: int) -> np.ndarray:
        most, rows = min(size, self.tokenizer.model_max_length), []
        for text in inputs:
            tokens = self.tokenizer(
                clipped(text, size), truncation=True, max_length=most, return_tensors="pt"
            )
            states = self.states(tokens)[0]
            rows.append(states[0] if self.settings.get("pooling_mode_cls_token") else states.sum(axis=0))
        return unit(np.array(rows))
