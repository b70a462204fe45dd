"""An image gives the same row however it is stored, and the descriptors mean what they say."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFile

from eca_core import load, read_table
from eca_plugins.readers.networks import load_network
from eca_plugins.readers.pictures import open_picture
from tests.cli.commands import QUICK, fit, predict, refusal, succeed
from tests.reading import scans

pytest.importorskip("skimage")
pytestmark = pytest.mark.usefixtures("scratch")


def row(image, name="a.png", descriptors="default", **saving):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(name, **saving)
    return read_table(name, descriptors=descriptors).iloc[0]


def block(colour=(200, 0, 0), background=0):
    """A rectangle of 32 × 64 pixels, off the centre of 96 × 128."""
    image = np.full((96, 128, 3), background, np.uint8)
    image[10:42, 20:84] = colour
    return image


def write_classes():
    for number in range(8):
        Path(folder := f"images/{'red' if number % 2 else 'blue'}").mkdir(
            parents=True, exist_ok=True
        )
        colour = np.roll([0, 0, 200 + number], number % 2)
        Image.fromarray(block(colour)).resize((40 + number, 30)).save(f"{folder}/{number}.png")


@pytest.mark.parametrize("background", [0, 255])
def test_the_descriptors_of_a_red_rectangle(background):
    features = row(block(background=background))
    expected = {
        "area_pixels": 32 * 64,
        "area_share_of_box": 1,
        "grey_mean": 0.2125 * 200 / 255,
        "grey_deviation": 0,
        "hu_silhouette_1": (32**2 + 64**2 - 2) / (12 * 32 * 64),
        "colour_mean_red": 200 / 255,
        "colour_hue_1of12": 1,
        "pixels5_row4_column4": background / 255,
    }
    assert features[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)
    assert features.filter(like="lbp_radius1_").sum() == pytest.approx(1)
    across, along = (features.filter(regex=f"^hog.*_{angle}deg").sum() for angle in (80, 40))
    assert across > 10 * along


def test_hu_moments_and_gradients_do_not_depend_on_the_place():
    image = block()
    image[10:20, 20:30] = 90
    first = row(image, descriptors=["hu", "hog"])
    moved = row(np.roll(image, (30, 25), (0, 1)), descriptors=["hu", "hog"])
    np.testing.assert_allclose(moved, first, atol=1e-4)
    np.testing.assert_allclose(row(np.rot90(image), descriptors="hu"), first[:14], atol=1e-4)


def test_depth_palette_and_rotation_do_not_count():
    grey = np.random.default_rng(0).integers(256, size=(96, 128), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    expected = row(grey)
    for same in (
        row(np.dstack([grey] * 3), "a.bmp"),
        row(np.dstack([grey, np.full_like(grey, 255)])),
        row(grey.astype(np.uint16) * 257),
        row(grey.astype(np.uint16) * 257, "a.tif"),
        row(Image.fromarray(grey).convert("P"), "a.gif"),
        row(np.rot90(grey), exif=exif),
        row(np.rot90(grey), "a.tif", exif=exif),
    ):
        np.testing.assert_allclose(same, expected, atol=1e-4)


def test_alpha_is_the_mask_and_what_it_hides_does_not_count():
    noise = np.random.default_rng(0).integers(256, size=(96, 128, 3), dtype=np.uint8)
    inside = block().any(axis=2, keepdims=True)
    masked = np.dstack([np.where(inside, block(), noise), inside * np.uint8(255)])
    np.testing.assert_allclose(row(masked), row(block()), atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (500, 3)])
def test_a_blank_image_of_any_shape_has_finite_features(shape):
    assert np.isfinite(row(np.zeros(shape, np.uint8))).all()


def test_a_large_image_is_refused_before_it_is_decoded(monkeypatch):
    Image.new("1", (8000, 7000)).save("a.png")
    monkeypatch.setattr(ImageFile.ImageFile, "load", None)
    with pytest.raises(ValueError, match=r"8,000 × 7,000 pixels.*max_pixels"):
        read_table("a.png")


def test_the_model_remembers_its_descriptors_and_names_what_is_no_image():
    write_classes()
    assert "no descriptor 'color'" in refusal(f"fit images --descriptors color {QUICK}")
    fit("images --descriptors colour,grey")
    assert all(name.startswith(("colour", "grey")) for name in load("model.eca").feature_names_in_)
    scans.jcamp("images/red/scan.jdx")
    assert "'red/scan.jdx': it is read as spectra" in refusal(f"fit images {QUICK}")
    scans.write("images/red/cut.png", Path("images/red/1.png").read_bytes()[:70])
    assert predict("images")["prediction"].tolist() == ["blue"] * 4 + ["red"] * 4
    errors = succeed("predict model.eca images").stderr
    assert "red/cut.png" in errors and "red/scan.jdx" in errors


def test_a_network_without_its_extra_names_the_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    write_classes()
    assert 'pip install "eca-automl[networks]"' in refusal(f"fit images --descriptors a/b {QUICK}")


@pytest.fixture
def save_network():
    """Saves a tiny network with random weights in a folder, and returns it."""
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")

    def save(folder, seed):
        sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            network = transformers.Dinov2Model(transformers.Dinov2Config(**sizes, image_size=28))
        network.save_pretrained(folder)
        inputs = {"crop_size": 28, "image_mean": [0.4, 0.5, 0.6], "image_std": [0.2] * 3}
        Path(folder, "preprocessor_config.json").write_text(json.dumps(inputs))
        load_network.cache_clear()
        return network.eval()

    return save


def test_the_embedding_is_the_networks_own_and_other_weights_are_refused(save_network):
    import torch

    network = save_network("tiny", 0)
    image = np.random.default_rng(0).integers(256, size=(28, 28, 3), dtype=np.uint8)
    batch = torch.tensor((image / 255 - [0.4, 0.5, 0.6]) / 0.2).float().permute(2, 0, 1)[None]
    expected = network(batch).pooler_output[0].detach()
    np.testing.assert_allclose(row(image, descriptors="./tiny"), expected, atol=1e-5)
    write_classes()
    fit("images --descriptors ./tiny")
    save_network("tiny", 1)
    assert "weights have changed" in refusal("predict model.eca images")


def test_prediction_asks_the_hub_for_the_revision_of_the_fit(save_network, monkeypatch):
    asked = []

    def download(name, revision, allow_patterns):
        asked.append((name, revision))
        return revision or "abc123"

    save_network("abc123", 0)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    write_classes()
    read_table("images")
    assert asked == []
    fit("images --descriptors lab/tiny")
    assert len(predict("images")) == 8
    assert asked == [("lab/tiny", None), ("lab/tiny", "abc123")]


def test_a_tiff_of_16_bits_in_which_zero_is_white(tmp_path):
    values = np.random.default_rng(0).integers(2**16, size=(8, 8), dtype=np.uint16)
    Image.fromarray(65535 - values).save(tmp_path / "a.tif", tiffinfo={262: 0})
    grey = open_picture(tmp_path / "a.tif", 8, 100).grey
    np.testing.assert_allclose(grey, values / 65535, atol=1e-5)
