"""Image encoders, and image-text encoders such as CLIP and SigLIP."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from selftaught.execution import to_numpy
from selftaught.features.pretrained.network import LOCAL, Network, require_input, require_vocabulary, unit
from selftaught.features.pretrained.texts import MOST_TOKENS, clipped

PATCH_WEIGHT = 0.7  # of a vision transformer's mean patch, which tells of texture, beside its class token
_PROMPT = "this is a photo of {}."  # such models learned from captions, not from single words
_MOST_WORDS_IN_NAME = 4  # a longer text is a caption already
_USUAL_SIDE = 224


class PictureNetwork(Network):
    """Takes square RGB pictures of bytes. They are never cropped, since a defect may lie at the edge."""

    def __init__(self, folder: Path, device: Any) -> None:
        super().__init__(folder, device)
        self.model = self.load()
        self.vision = getattr(self.model, "vision_model", self.model)
        self.reads_text = all(hasattr(self.model, f"get_{kind}_features") for kind in ("image", "text"))
        require_input(self.vision, "pixel_values")
        self.processor = self.transformers.AutoImageProcessor.from_pretrained(folder, **LOCAL)
        if hasattr(self.model.config, "mask_ratio"):  # a masked autoencoder would hide patches at random
            self.model.config.mask_ratio = 0.0
        blank = np.zeros((_USUAL_SIDE, _USUAL_SIDE, 3), np.uint8)
        pixels = self.processor(images=[blank], return_tensors="pt")["pixel_values"]
        takes_patches = pixels.ndim != 4  # then the processor must fit the picture to its own grid
        self.size = _USUAL_SIDE if takes_patches else min(pixels.shape[2:])
        steps = () if takes_patches else ("do_resize", "do_center_crop")
        self.skipped_steps = {step: False for step in steps if hasattr(self.processor, step)}
        self.embed([squared(blank, self.size)], self.size)

    def embed(self, inputs: list[np.ndarray], size: int) -> np.ndarray:
        """Embed in the space shared with text; or else as any class token beside the mean patch."""
        with self.running():
            if self.reads_text:
                return unit(self.model.get_image_features(**self._inputs(inputs)).pooler_output)
            tokens, patches = _parted(self.model(**self._inputs(inputs)).last_hidden_state)
        mean = unit(patches.mean(axis=(1, 2)))
        return np.hstack([unit(tokens[:, 0]), PATCH_WEIGHT * mean]) if tokens.size else mean

    def embed_names(self, texts: list[str]) -> np.ndarray:
        captions = [
            text if len(text.split()) > _MOST_WORDS_IN_NAME else _PROMPT.format(text) for text in texts
        ]
        tokenizer = self.transformers.AutoTokenizer.from_pretrained(self.folder, **LOCAL)
        require_vocabulary(tokenizer)
        tokens = tokenizer(
            [clipped(caption.lower(), MOST_TOKENS) for caption in captions],
            padding="max_length",  # SigLIP learned from lower case, and reads its last position
            truncation=True,
            max_length=self.model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        with self.running():
            return unit(self.model.get_text_features(**self.placed(tokens)).pooler_output)

    def patch_states(self, picture: np.ndarray, zoom: float) -> list[np.ndarray]:
        config, inputs = self.vision.config, self._inputs([squared(picture, self.size)])
        step = getattr(config, "patch_size", 1)
        takes_any_size = config.model_type.startswith("dino") or not hasattr(config, "patch_size")
        if takes_any_size and zoom != 1:
            inputs = self._inputs([squared(picture, step * max(1, round(zoom * self.size / step)))])
        with self.running():
            layers = self.vision(**inputs, output_hidden_states=True).hidden_states
        return [_parted(layer)[1][0] for layer in layers]

    def _inputs(self, pictures: list[np.ndarray]) -> dict[str, Any]:
        images = [Image.fromarray(picture) for picture in pictures]
        inputs = dict(self.processor(images=images, return_tensors="pt", **self.skipped_steps))
        if hasattr(self.model.config, "mask_ratio"):  # it orders the patches by this noise
            n_patches = (self.size // self.model.config.patch_size) ** 2
            inputs["noise"] = self.torch.arange(float(n_patches)).repeat(len(images), 1)
        return self.placed(inputs)


def squared(picture: np.ndarray, side: int) -> np.ndarray:
    """Grey or RGB bytes, squeezed into an RGB square."""
    image = Image.fromarray(picture[..., 0] if picture.shape[2] == 1 else picture).convert("RGB")
    return np.asarray(image.resize((side, side), Image.Resampling.BICUBIC))


def _parted(states: Any) -> tuple[np.ndarray, np.ndarray]:
    """The class and register tokens, which come first; and pictures x rows x columns x width of patches."""
    states = to_numpy(states)
    if states.ndim == 4:
        return states[:, :0], states.transpose(0, 2, 3, 1)
    side = math.isqrt(states.shape[1])
    tokens, patches = np.split(states, [states.shape[1] - side**2], axis=1)
    return tokens, patches.reshape(len(states), side, side, -1)
