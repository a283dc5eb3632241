"""What all Hugging Face models share: loading without running their code, and running on one core."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from selftaught.execution import device_work, import_extra, to_numpy
from selftaught.features.scaling import unit_dense_rows

LOCAL = {"local_files_only": True, "trust_remote_code": False}


class Network:
    """A loaded model. Subclasses load it in `__init__`, and raise any exception if it is not their kind."""

    size: int  # the side of a picture, the most tokens of a text, or the rate of a sound
    reads_text = False

    def __init__(self, folder: Path, device: Any) -> None:
        self.folder, self.device = folder, device
        self.torch = import_extra("torch", "pretrained")
        self.transformers = import_extra("transformers", "pretrained")

    def embed(self, inputs: list[Any], size: int) -> np.ndarray:
        """A row for each input, which depends on no other."""
        raise NotImplementedError

    def load(self, architecture: Any = None) -> Any:
        """Load the model in float32: with fewer digits, a row would depend on the others in its batch."""
        model, report = (architecture or self.transformers.AutoModel).from_pretrained(
            self.folder, use_safetensors=True, output_loading_info=True, dtype=self.torch.float32, **LOCAL
        )
        # transformers fills in missing weights at random; these two take no part in an embedding.
        absent = [key for key in report["missing_keys"] if "pooler" not in key and "masked_spec" not in key]
        if absent:
            raise ValueError(f"its files lack the weights {min(absent)}")
        return model.to(self.device).eval()

    @contextmanager
    def running(self) -> Iterator[None]:
        threads = self.torch.get_num_threads()
        self.torch.set_num_threads(1)
        try:
            with self.torch.inference_mode(), device_work(self.device) if self.device else nullcontext():
                yield
        finally:
            self.torch.set_num_threads(threads)

    def placed(self, inputs: Any) -> dict[str, Any]:
        """What a processor gave, on the model's device."""
        return {name: tensor.to(self.device) for name, tensor in inputs.items()}


def require_input(model: Any, *names: str) -> None:
    if model.main_input_name not in names:
        raise ValueError(f"it takes {model.main_input_name}, not {names[0]}")


def require_vocabulary(tokenizer: Any) -> None:
    """Refuse a tokenizer that knows no word, as transformers makes one when its files are absent."""
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise ValueError("it has no tokenizer files")


def unit(rows: Any) -> np.ndarray:
    """An array or a tensor as an array whose rows have length 1."""
    return unit_dense_rows(to_numpy(rows))


@contextmanager
def silenced() -> Iterator[None]:
    """Turn off Hugging Face's progress bars and loading reports."""
    reports = import_extra("transformers", "pretrained").utils.logging
    loggers = [reports.get_logger(), logging.getLogger("sentence_transformers")]
    levels, with_bars = [logger.level for logger in loggers], reports.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"):
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        reports.disable_progress_bar()
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)
            if with_bars:
                reports.enable_progress_bar()
