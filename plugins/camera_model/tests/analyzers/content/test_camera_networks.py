import itertools
import subprocess
import sys

import numpy as np
import pytest
import torch
from lab_files import record_video, write_references

from forensix.engine.runner import Detector
from forensix.errors import ForensixError, UsageError
from forensix.media import Media, Packets
from forensix.pipeline import Pipeline
from forensix.testing import moving_pattern, write_media
from forensix.training.datasets.readers import read_dataset
from forensix.training.fitting import train
from forensix_camera_model.analyzers.content.cnn import inference, networks
from forensix_camera_model.analyzers.content.cnn.extraction import (
    compute_log_mel,
    select_cheapest_frames,
)
from forensix_camera_model.analyzers.content.cnn.inference import (
    MEL_FILTERS,
    convert_audio,
    create_loader,
    fuse_late,
    run_networks,
)
from forensix_camera_model.analyzers.content.cnn.weights import read_weights
from forensix_camera_model.methods import METHODS, NARROWBAND, WIDEBAND, get_method

pytestmark = pytest.mark.slow

TINY = {
    "camera_model.copies": [],
    "camera_model.frames": 1,
    "camera_model.patches_per_frame": 2,
    "camera_model.imagenet_weights": "random",
}


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    return write_references(tmp_path_factory.mktemp("references"), scene_count=3)


@pytest.fixture(scope="module", params=["late-ee192", "early-ee64"])
def lab(request, references, tmp_path_factory):
    directory = tmp_path_factory.mktemp("lab")
    train("camera_model", references, directory, method=request.param, epochs=1, settings=TINY)
    return directory


def analyze(lab, path, **settings):
    settings = {f"camera_model.{key}": value for key, value in settings.items()}
    pipeline = Pipeline(["camera_model"], models={"camera_model": lab}, settings=settings)
    return pipeline.analyze(path).results["camera_model"]


def test_the_papers_methods():
    fused = [
        f"{options}-{nets}" for options in ("early", "late") for nets in ("ev", "ee64", "ee192")
    ]
    assert METHODS.keys() >= {"visual", "audio-ev", "audio-ee192", *fused}
    for weights in (None, "vggish.pth"):
        detector = Detector.create("camera_model", {"camera_model.vggish_weights": weights})
        assert get_method(detector.with_method("audio").context).cnn.uses_vggish == bool(weights)


def test_the_audio_method_says_which_network_it_trains(references):
    detector = Detector.create("camera_model", {}).with_method("audio")
    with pytest.warns(match="trains audio-ee192"):
        detector.augment_items(read_dataset(references))


def test_a_video_gives_500_patches_from_50_frames(tmp_path):
    path = write_media(tmp_path / "a.mp4", frames=moving_pattern(99, 288, 260))
    features = (
        Detector.create("camera_model", {}).with_method("visual").extract_features(Media(path))
    )
    assert features["content"]["rows"]["picture"].shape == (500, 3, 256, 256)


@pytest.mark.parametrize(("mel", "top_hz"), [(NARROWBAND, 7250), (WIDEBAND, 19_700)])
def test_log_mel_patches(mel, top_hz):
    tones = torch.sin(
        torch.outer(torch.tensor([145, top_hz]), torch.arange(mel.patch_length))
        * 2
        * np.pi
        / mel.sample_rate
    )
    patches = networks.LogMel(mel)(tones)
    assert patches.shape == (2, 1, 96, mel.band_count)
    lowest, highest = patches.mean(dim=(1, 2)).argmax(dim=1)
    assert lowest <= 1
    assert highest == mel.band_count - 1


@pytest.mark.parametrize("mel", [NARROWBAND, WIDEBAND])
def test_analysis_computes_the_spectrogram_that_training_does(mel):
    waveform = np.random.default_rng(0).normal(0, 0.1, mel.patch_length).astype(np.float32)
    front = networks.LogMel(mel)
    actual = compute_log_mel(waveform, mel, front.spectrogram.mel_scale.fb.numpy())
    assert actual == pytest.approx(front(torch.tensor(waveform[None]))[0, 0].numpy(), abs=1e-3)


def test_a_bundle_without_mel_filters_gets_waveforms():
    context = Detector.create("camera_model", {}).with_method("audio-ee64").context
    rows, arrays = {"sound": np.ones((2, 20_000), np.float32)}, {MEL_FILTERS: np.ones((257, 64))}
    assert convert_audio(rows, {}, context)["sound"].shape == (2, 20_000)
    assert convert_audio(rows, arrays, context)["sound"].shape == (2, 122, 64)


def test_late_fusion_takes_the_more_confident_network():
    video, audio = np.array([[0.6, 0.4], [0.9, 0.1]]), np.array([[0.2, 0.8], [0.3, 0.7]])
    assert fuse_late(video, audio).tolist() == [[0.2, 0.8], [0.9, 0.1]]


def test_vggish_takes_the_published_weights_layout(tmp_path):
    shapes = {name: tuple(value.shape) for name, value in networks.VGGish().state_dict().items()}
    layers = [f"features.{n}" for n in (0, 3, 6, 8, 11, 13)] + [
        f"embeddings.{n}" for n in (0, 2, 4)
    ]
    assert list(shapes)[::2] == [f"{layer}.weight" for layer in layers]
    assert shapes["embeddings.0.weight"] == (4096, 12_288)
    weights = {name: torch.tensor(0.01).expand(shape) for name, shape in shapes.items()}
    torch.save(weights, tmp_path / "vggish.pth")
    network = networks.build_vggish_branch(
        3, NARROWBAND, read_weights(str(tmp_path / "vggish.pth"))
    )
    assert (network.body.embeddings[4].bias == 0.01).all()
    assert network(torch.randn(1, NARROWBAND.patch_length))[0].shape == (1, 3)


def test_weights_that_hold_code_are_refused(tmp_path):
    torch.save({"weight": print}, tmp_path / "odd.pth")
    with pytest.raises(ForensixError, match="cannot read weights"):
        read_weights(str(tmp_path / "odd.pth"))


def test_vggish_asks_for_its_weights(references, tmp_path):
    with pytest.raises(UsageError, match="vggish_weights"):
        train("camera_model", references, tmp_path, method="late-ev")


def test_a_trained_network_runs_without_torch(lab, tmp_path):
    path = record_video(tmp_path / "new.mp4", "soft", 99)
    script = """if True:
        import sys
        from forensix.pipeline import Pipeline
        pipeline = Pipeline(["camera_model"], models={"camera_model": sys.argv[1]})
        content = pipeline.analyze(sys.argv[2]).results["camera_model"].details["content"]
        print(*content["streams"], "torch" in sys.modules)
    """
    process = subprocess.run(
        [sys.executable, "-c", script, lab, path], capture_output=True, text=True
    )
    assert process.stdout.split() == ["picture", "sound", "False"], process.stderr


def test_a_small_silent_video_uses_its_picture(lab, tmp_path):
    result = analyze(lab, record_video(tmp_path / "new.mp4", "soft", 99, size=96, seconds=0))
    assert list(result.details["content"]["streams"]) == ["picture"]
    assert sum(finding.kind == "limited_evidence" for finding in result.findings) == 2


@pytest.mark.parametrize(
    ("stop_early", "is_stable", "patch_count"),
    [(True, True, 32), (True, False, 60), (False, True, 60)],
)
def test_sampling_stops_once_the_verdict_is_stable(
    lab, tmp_path, monkeypatch, stop_early, is_stable, patch_count
):
    """The barely trained network's own verdicts are arbitrary, so they are replaced."""
    verdicts = itertools.count(step=0 if is_stable else 1)
    monkeypatch.setattr(inference, "_get_verdict", lambda decision: next(verdicts))
    path = record_video(tmp_path / "new.mp4", "soft", 99)
    result = analyze(lab, path, patches_per_frame=30, stop_early=stop_early)
    assert sum(result.details["content"]["patch_votes"].values()) == patch_count


@pytest.mark.gpu
def test_analysis_on_the_gpu(lab, launches, tmp_path):
    path = record_video(tmp_path / "a.mp4", "soft", 9)
    options = {"models": {"camera_model": lab}, "settings": {"camera_model.patches_per_frame": 2}}
    result = (
        Pipeline(["camera_model"], device="cuda", **options).analyze(path).results["camera_model"]
    )
    assert set(launches) == {"_extract_rgb_patches"}
    assert sum(result.details["content"]["patch_votes"].values()) == 4

    detector = Detector.create("camera_model", TINY).with_model(lab)
    context, rows = detector.context, detector.extract_features(Media(path))["content"]["rows"]
    options, rows = get_method(context).cnn, convert_audio(rows, context.model.arrays, context)
    (gpu,), (cpu,) = (
        run_networks(rows, create_loader(context.model.files, options, device), context)
        for device in ("cuda", "cpu")
    )
    for name, expected in cpu.items():
        assert np.linalg.norm(gpu[name] - expected) < 0.1 * np.linalg.norm(expected), name


def test_frames_are_the_cheapest_of_equal_segments():
    numbers = np.arange(100)
    packets = Packets(numbers / 25, numbers, numbers % 30 == 0, numbers < 0)
    assert select_cheapest_frames(packets, 5) == [0, 30, 40, 60, 90]
