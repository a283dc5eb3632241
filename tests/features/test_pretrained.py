import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from front_end_checks import assert_same, check_contract, learned, named

from selftaught import SelfTaughtClassifier, SelfTaughtFeatures, load
from selftaught.errors import InputError
from selftaught.features.pretrained import with_encoder
from selftaught.features.pretrained.front_end import _opened
from selftaught.features.pretrained.network import Network
from selftaught.store import write_model

MINILM, DINO = "sentence-transformers/all-MiniLM-L6-v2", "facebook/dinov2-small"
TEXTS = ["the cat sleeps", "a kitten naps on the sofa all afternoon", "shares fell sharply", ""]


def save_tiny_encoder(folder, seed=0):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.ViTModel(transformers.ViTConfig(image_size=32, **sizes)).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"size": {"height": 32, "width": 32}}))
    return folder


@pytest.fixture(scope="module")
def pictures():
    rng = np.random.default_rng(0)
    return [rng.integers(256, size=(24, 24, channels), dtype=np.uint8) for channels in (3, 1, 3)]


@pytest.fixture(scope="module")
def base(pictures):
    return learned("image", pictures)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    _opened.cache_clear()
    return save_tiny_encoder(tmp_path / "encoder")


def test_minilm_matches_transformers_and_knows_synonyms(tmp_path, capfd):
    front_end = learned("text", TEXTS[:3], encoder=MINILM)
    ours = named(front_end, TEXTS)["encoder"]
    assert capfd.readouterr() == ("", "")
    tokens = transformers.AutoTokenizer.from_pretrained(MINILM)(TEXTS[0], return_tensors="pt")
    expected = transformers.AutoModel.from_pretrained(MINILM)(**tokens).last_hidden_state[0].mean(0).detach()
    np.testing.assert_allclose(ours[0], expected / expected.norm(), atol=1e-5)
    assert ours[0] @ ours[1] > ours[0] @ ours[2] + 0.3
    assert (front_end.source.name, len(front_end.source.revision)) == (MINILM, 40)
    check_contract(front_end, [*TEXTS, "long " * 5000, "\ud800"], tmp_path)


def test_the_pool_can_be_taken_out_beside_an_encoder():
    encoder, pool = (
        str(Path(__file__).parents[1] / "models/encoders/text"),
        [f"{TEXTS[1]} {i}" for i in range(20)],
    )
    front_end, expected = (learned("text", TEXTS[:3], own, encoder) for own in (pool, None))
    plain, convert = front_end.without_pool(front_end.encode(TEXTS[:3]))
    assert_same(convert(front_end.encode(pool)), expected.encode(pool))
    assert plain.prior_weights == pytest.approx(expected.prior_weights, abs=1e-4)


def test_a_revision_that_is_not_here_is_not_downloaded():
    front_end = learned("text", TEXTS[:3], encoder=MINILM)
    front_end.source = replace(front_end.source, revision="0" * 40)
    with pytest.raises(InputError, match=f"hf download {MINILM} --revision 0000"):
        front_end.encode(TEXTS)


def test_dinov2_matches_transformers(base):
    picture = np.random.default_rng(0).integers(256, size=(224, 224, 3), dtype=np.uint8)
    ours = named(with_encoder(base, DINO, "image"), [picture])["encoder"][0, :384]
    pixels = (picture / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = transformers.AutoModel.from_pretrained(DINO)
    expected = model(torch.tensor(pixels).float().permute(2, 0, 1)[None]).pooler_output[0].detach()
    np.testing.assert_allclose(ours, expected / expected.norm(), atol=1e-4)


def test_contract(base, pictures, folder, tmp_path):
    check_contract(with_encoder(base, folder, "image"), pictures, tmp_path)


@pytest.mark.parametrize("channels", [1, 2, 5])
def test_scientific_images(channels, folder):
    images = list(np.random.default_rng(0).normal(900, 50, (2, 24, 24, channels)).astype(np.float32))
    rows = named(learned("image", images, encoder=str(folder)), images)["encoder"]
    assert np.linalg.norm(rows[0] - rows[1]) > 0.01


def test_each_sample_meets_the_encoder_once(base, pictures, folder, monkeypatch):
    seen, embed = [], Network.embed_pictures
    monkeypatch.setattr(
        Network, "embed_pictures", lambda own, *args: seen.extend(args[0]) or embed(own, *args)
    )
    for augmentation in (0, 1):
        with_encoder(base, folder, "image").encode(pictures, augmentation)
    assert len(seen) == len(pictures)


def test_a_moved_folder_is_named_and_can_be_pointed_to(base, pictures, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    front_end = with_encoder(base, "encoder", "image")
    before = front_end.encode(pictures)
    write_model(tmp_path / "model", front_end)
    assert str(tmp_path).encode() not in (tmp_path / "model").read_bytes()
    shutil.move(folder, tmp_path / "moved")
    _opened.cache_clear()
    with pytest.raises(InputError, match="encoder was not found"):
        front_end.encode(pictures)
    save_tiny_encoder(folder, seed=1)
    with pytest.raises(InputError, match="other weights"):
        front_end.encode(pictures)
    monkeypatch.setenv("SELFTAUGHT_ENCODER", str(tmp_path / "moved"))
    assert_same(front_end.encode(pictures), before)


def test_an_absolute_folder_is_found_again_though_no_file_names_it(pictures, folder, tmp_path):
    SelfTaughtFeatures(kind="image", encoder=str(folder)).fit(pictures).save(tmp_path / "features")
    _opened.cache_clear()
    others = [np.roll(255 - picture, i, axis=0) for i, picture in enumerate(pictures * 2)]
    model = SelfTaughtClassifier().fit(others, [0, 1] * 3, pool=tmp_path / "features")
    assert model.evidence_.pool_effect is not None
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict_proba(others), model.predict_proba(others))
    for name in "features", "model":
        assert str(tmp_path).encode() not in (tmp_path / name).read_bytes()


def test_code_that_comes_with_an_encoder_is_not_run(base, folder, tmp_path):
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.C", "AutoModel": "custom.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="custom code"):
        with_encoder(base, folder, "image")
    assert not (tmp_path / "ran").exists()


def test_unusable_encoders_are_refused(base, folder, tmp_path):
    with pytest.raises(InputError, match="takes pixel_values"):
        learned("text", TEXTS[:3], encoder=str(folder))
    with pytest.raises(InputError, match="images or text"):
        learned("table", np.eye(3), encoder=str(folder))
    with pytest.raises(InputError, match="is not a folder"):
        with_encoder(base, tmp_path / "absent", "image")
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot use"):
        with_encoder(base, folder, "image")
