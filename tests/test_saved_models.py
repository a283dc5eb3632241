"""Models that earlier releases saved still open, and predict as they did.

`python tests/test_saved_models.py` adds the models that tests/models lacks. It never rewrites one.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from models.cases import inputs
from models.recording import CASES, MODELS, few_atoms, fitted, outputs, write_record
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import selftaught
from selftaught.store import FORMAT_VERSION
from selftaught.store.file import _checksum

# Float32 rounding differs between processors, and square roots of near-zero codes magnify it. They do so most
# for a photo that is shrunk to a flat glyph.
TOLERANCE, WORST_SAMPLE = 5e-4, 1e-2


@pytest.mark.parametrize(
    "path", sorted(MODELS.glob("*/*.taught")), ids=lambda path: f"{path.parent.name}-{path.stem}"
)
def test_a_saved_model_predicts_as_it_did(path, tmp_path, monkeypatch):
    monkeypatch.chdir(MODELS)  # where the encoders lie
    found = outputs(selftaught.load(path), inputs(path.stem, tmp_path)[-1])
    for name, expected in json.loads(path.with_suffix(".json").read_text()).items():
        if name in ("predict", "answer"):
            assert found[name] == expected, name
        else:
            assert np.shape(found[name]) == np.shape(expected), name
            now, then = np.nan_to_num([found[name], expected], nan=-1)  # an unreadable row has no confidence
            errors = np.abs(now - then) / (max(1, np.median(np.abs(then))) + np.abs(then))
            *others, worst = np.sort(errors.reshape(len(errors), -1).max(axis=1))
            assert max(others, default=0) < TOLERANCE and worst < WORST_SAMPLE, name


def test_the_current_format_has_a_model_of_each_kind_and_method():
    assert {path.stem for path in (MODELS / f"format-{FORMAT_VERSION}").glob("*.taught")} >= set(CASES)


@pytest.mark.parametrize(
    "path", sorted(MODELS.glob("format-[12]/*.taught")), ids=lambda path: str(path)[-24:]
)
def test_an_older_model_is_saved_again_whole(path, tmp_path, monkeypatch):
    """Every array of the old file is in the new one."""
    monkeypatch.chdir(MODELS)
    selftaught.load(path).save(tmp_path / "again")
    old, new = (
        {(a.shape, a.tobytes()) for a in load_file(file).values()} for file in (path, tmp_path / "again")
    )
    assert old <= new


def places(node):
    """Every (container, key) of a JSON tree, with only the start of long lists."""
    keys = node if isinstance(node, dict) else range(min(len(node), 3)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places(node[key])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", [1, FORMAT_VERSION])
@pytest.mark.parametrize(
    "case", ["image", "photo", "audio", "npz", "text", "csv", "multilabel", "paper-head", "stl"]
)
def test_a_forged_header_gives_a_result_or_a_clear_error(case, version, tmp_path):
    """The checksum is made to match, so that the changes reach everything behind it."""
    path, rng = MODELS / f"format-{version}" / f"{case}.taught", np.random.default_rng(0)
    arrays, test, refused = load_file(path), inputs(case, tmp_path)[-1][0], 0
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    odd = [None, -1, 0, 3, 10**12, 0.5, "x", [], [1], {}, {"class": "os.system", "fields": {}}]
    for _ in range(int(os.environ.get("SELFTAUGHT_FUZZ_ROUNDS", "40"))):
        tree = json.loads(metadata["header"])
        node, key = (found := list(places(tree)))[rng.integers(len(found))]
        node[key] = [*odd, {"array": str(rng.choice(sorted(arrays)))}][rng.integers(len(odd) + 1)]
        header = json.dumps(tree, separators=(",", ":"))
        save_file(arrays, tmp_path / "m", metadata | {"header": header, "sha256": _checksum(header, arrays)})
        try:
            selftaught.load(tmp_path / "m").predict(test)
        except selftaught.InputError:
            refused += 1
    assert refused


@pytest.mark.parametrize(
    ("case", "owner", "field"),
    [
        *(("photo", "images", name) for name in ("grid", "longest_aspect", "n_tones", "tone_samples")),
        *(("audio", "mel-settings", name) for name in ("n_bands", "frame_seconds", "hop_seconds")),
        *(
            ("audio", "audio-statistics", name)
            for name in ("n_cepstra", "modulation_frames", "n_modulations")
        ),
        ("audio", "audio-patch-coder", "most_stretches"),
        *(("npz", "signal-front-end", name) for name in ("n_cells", "n_regions")),
        *(("text", "text-terms", name) for name in ("stem_letters", "run_letters", "n_buckets")),
    ],
)
def test_a_setting_is_stored_and_cannot_ask_for_endless_work(case, owner, field, tmp_path):
    selftaught.load(MODELS / "format-1" / f"{case}.taught").save(path := tmp_path / "m")
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    tree, arrays = json.loads(metadata["header"]), load_file(path)
    fields = next(node["fields"] for node, key in places(tree) if key == "class" and node[key] == owner)
    assert field in fields
    fields[field] = 10**12
    header = json.dumps(tree, separators=(",", ":"))
    save_file(arrays, tmp_path / "forged", metadata | {"header": header, "sha256": _checksum(header, arrays)})
    with pytest.raises(selftaught.InputError, match="out of range"):
        selftaught.load(tmp_path / "forged")


if __name__ == "__main__":
    (home := MODELS / f"format-{FORMAT_VERSION}").mkdir(exist_ok=True)
    os.chdir(MODELS)
    for case in CASES:
        if not (path := home / f"{case}.taught").exists():
            with tempfile.TemporaryDirectory() as folder, few_atoms():
                *training, tests = inputs(case, Path(folder))
                fitted(case, *training).save(path)
                write_record(path.with_suffix(".json"), outputs(selftaught.load(path), tests), digits=5)
