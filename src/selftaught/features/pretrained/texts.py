"""Text encoders, through sentence-transformers, which knows each one's pooling, layers and prompt."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.execution import import_extra
from selftaught.features.pretrained.network import LOCAL, Network, require_input, require_vocabulary, unit

MOST_TOKENS = 256  # what most sentence encoders are trained on; the cost grows faster than the length
_CHARACTERS_PER_TOKEN = 20  # at most; spares tokenising what would be cut off anyway
_TOKENS_ON_CPU, _TOKENS_ON_GPU = 512, 8192  # in a batch: enough to keep it busy, and more only add padding


class TextNetwork(Network):
    reads_text = True

    def __init__(self, folder: Path, device: Any) -> None:
        super().__init__(folder, device)
        for pickled in folder.glob("[0-9]*_*/pytorch_model.bin"):
            if not pickled.with_name("model.safetensors").is_file():
                raise ValueError(f"the weights in {pickled.parent.name} are pickled")
        self.model = import_extra("sentence_transformers", "pretrained").SentenceTransformer(
            str(folder),
            device=str(device or "cpu"),
            model_kwargs={"use_safetensors": True, "dtype": self.torch.float32},
            **LOCAL,
        )
        self.size = MOST_TOKENS
        if (inner := self.model.transformers_model) is not None:  # static word vectors have none
            require_input(inner, "input_ids")
            if (folder / "config.json").is_file():
                self.load(type(inner))  # sentence-transformers lets missing weights pass
            tokenizer = self.model.tokenizer
            require_vocabulary(tokenizer)
            tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token or tokenizer.unk_token
            tokenizer.model_input_names = list(
                dict.fromkeys([*tokenizer.model_input_names, "attention_mask"])
            )
            self.size = self.model.max_seq_length = min(self.model.max_seq_length, MOST_TOKENS)
        self.embed(["a", "a a"], self.size)  # also settles the tokenizer's state, which threads then share

    def embed(self, inputs: list[str], size: int) -> np.ndarray:
        texts = [clipped(text, size) or " " for text in inputs]  # some tokenizers add no token of their own
        mask = self.model.preprocess(texts).get("attention_mask")
        lengths = np.ones(len(texts), int) if mask is None else mask.sum(1).numpy()
        batches = list(_batches(lengths, _TOKENS_ON_GPU if self.device else _TOKENS_ON_CPU))
        with self.running():
            rows = [
                self.model.encode([texts[i] for i in batch], batch_size=len(batch), show_progress_bar=False)
                for batch in batches
            ]
        return unit(np.vstack(rows))[np.argsort(np.concatenate(batches))]


def clipped(text: str, most_tokens: int) -> str:
    """The start of a text, without lone surrogates, which tokenizers refuse."""
    return text[: _CHARACTERS_PER_TOKEN * most_tokens].encode(errors="replace").decode()


def _batches(lengths: np.ndarray, most_tokens: int) -> Iterator[np.ndarray]:
    """Positions of texts of like length."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        batch, order = np.split(order, [max(1, most_tokens // max(1, lengths[order[0]]))])
        yield batch
