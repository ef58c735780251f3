import subprocess
import sys

import av
import msgspec
import numpy as np
import pytest
import safetensors.torch
import torch
from scipy.ndimage import gaussian_filter

from forensix.bundles import Bundle
from forensix.engine.runner import Detector
from forensix.errors import ForensixError, UsageError
from forensix.pipeline import Pipeline
from forensix.testing import write_media
from forensix.training.evaluation import evaluate
from forensix.training.fitting import train
from forensix_provenance.analyzers.pixels import compact, evaluation, paper
from forensix_provenance.analyzers.pixels.dataset import crop_patch
from forensix_provenance.analyzers.pixels.training import TrainingRun
from forensix_provenance.analyzers.pixels.validation import ValidatedScope, validate_network

QUANTISERS = {"": "12", "WA": "36"}
PROPERTIES = {"count": 8, "skip_reason": None, "still": False, "codec": "h264", "short_side": 480}
LUMA = torch.tensor(np.random.default_rng(0).integers(0, 256, (2, 4, 256, 256), np.uint8))


def simulate_scene(seed, count=4):
    random = np.random.default_rng(seed)
    texture = 128 + 200 * gaussian_filter(random.normal(size=(256, 256)), 3)
    grey = (texture + random.normal(0, 4, (count, 256, 256))).clip(0, 255).astype(np.uint8)
    return np.repeat(grey[..., None], 3, axis=3)


def write_clip(path, seed, copy):
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"qp": QUANTISERS[copy], "bf": "0", "preset": "veryfast"}
    return write_media(path, frames=simulate_scene(seed), video_options=options)


def write_photo(path, seed, copy):
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = av.CodecContext.create("mjpeg", "w")
    codec.height, codec.width, codec.pix_fmt = 256, 256, "yuvj420p"
    codec.qmin = codec.qmax = 20 if copy else 2
    frame = av.VideoFrame.from_ndarray(simulate_scene(seed, 1)[0], "rgb24")
    path.write_bytes(b"".join(map(bytes, [*codec.encode(frame), *codec.encode(None)])))
    return path


def write_vision_dataset(root, devices, takes):
    for device in devices:
        directory = root / f"D{device:02}_Maker_Phone"
        for take in range(takes):
            for copy in QUANTISERS:
                name, seed = f"D{device:02}_{{}}{copy}_{take:04}", 100 * device + take
                write_clip(directory / f"videos/flat{copy}/{name.format('V_flat')}.mp4", seed, copy)
                write_photo(directory / f"images/nat{copy}/{name.format('I_nat')}.jpg", seed, copy)
    return root


@pytest.fixture(scope="module")
def small_dataset(tmp_path_factory):
    return write_vision_dataset(tmp_path_factory.mktemp("small"), [1, 2], takes=1)


@pytest.fixture(scope="module")
def compact_model(tmp_path_factory):
    root = tmp_path_factory.mktemp("compact")
    vision = write_vision_dataset(root / "vision", [3, 4, 5], takes=6)
    train("provenance", vision, root / "model", method="compact", device="cpu")
    return root / "model"


@pytest.fixture(scope="module")
def ind_model(small_dataset, tmp_path_factory):
    directory = tmp_path_factory.mktemp("ind")
    train("provenance", small_dataset, directory, method="ind", epochs=1, device="cpu")
    return directory


@pytest.fixture
def analyze_network(cli_json):
    def analyze(path, model):
        options = ("--plugins", "provenance", "--model", f"provenance={model}")
        return cli_json("analyze", path, *options)["results"]["provenance"]["details"]["network"]

    return analyze


def test_the_streams_have_the_papers_layers_and_features():
    ind, pred = paper.build_ind_stream().eval(), paper.build_pred_stream().eval()
    kernels = [[m.kernel_size[0] for m in s if isinstance(m, torch.nn.Conv2d)] for s in (ind, pred)]
    assert kernels == [[5] + [3] * 14, [5] * 4 + [3] * 6]
    assert ind(LUMA[:1, :1]).shape == (1, 4096)
    assert paper.TwoStreams(ind, pred)(LUMA[:1]).shape == (1, 4352)


@pytest.mark.parametrize(
    ("build", "frame_count", "kernel_sizes", "feature_count"),
    [
        (paper.build_baseline_ind_net, 1, [5] + [3] * 12, 16_384),
        (paper.build_baseline_pred_net, 3, [5, 5, 3, 3, 3], 128),
    ],
)
def test_the_baselines_undo_the_papers_changes(build, frame_count, kernel_sizes, feature_count):
    network = build(3).eval()
    convolutions = [layer for layer in network.stream if isinstance(layer, torch.nn.Conv2d)]
    assert [layer.kernel_size[0] for layer in convolutions] == kernel_sizes
    features = network.stream(LUMA[:1, :frame_count])
    assert features.shape == (1, feature_count)
    assert network.head(features).shape == (1, 3)


@pytest.mark.parametrize(("device_count", "source_counts"), [(21, (14, 4)), (4, (3, 3))])
def test_the_fusion_head_has_its_own_sources_if_there_are_enough(device_count, source_counts):
    groups = [f"D{device}" for device in range(device_count) for _ in range(2)]
    context = Detector.create("provenance", {}).context
    run = TrainingRun(None, ["native", "whatsapp"] * device_count, groups, context)
    streams, head, validation = ({groups[i] for i in part} for part in run.split_sources(True))
    assert (len(streams), len(head)) == source_counts
    assert len(streams | head) + len(validation) == device_count


def test_crops_keep_the_macroblock_grid():
    random, blocks = np.random.default_rng(0), np.arange(256).reshape(1, 16, 16)
    patch = blocks.repeat(16, axis=1).repeat(16, axis=2)
    crops = np.array([crop_patch(patch, 64, random) for _ in range(20)])
    assert not np.ptp(crops.reshape(20, 4, 16, 4, 16), axis=(2, 4)).any()
    assert len(np.unique(crops, axis=0)) > 10


def test_the_filters_leave_only_the_residual():
    impulse = torch.zeros(1, 1, 9, 9)
    impulse[..., 4, 4] = 12
    response = paper.build_s5a_filter()(impulse + torch.arange(9))[0, 0]
    assert response[4, 2:7].tolist() == pytest.approx([-2, 8, -12, 8, -2], abs=1e-4)
    frames = LUMA[:, 1:].double().numpy()
    blurred = gaussian_filter(frames, 1, radius=2, axes=(2, 3), mode="mirror")
    assert np.allclose(paper.build_gaussian_filter()(LUMA[:, 1:]), frames - blurred, atol=1e-3)


def test_the_compact_measures_ignore_flips_and_turns_but_not_the_grid():
    blocky = LUMA[..., :32, :32].repeat_interleave(8, 2).repeat_interleave(8, 3) // 2 + LUMA // 64
    flipped, rotated, shifted = blocky.flip(3), blocky.rot90(1, (2, 3)), blocky.roll(3, 3)
    original, *others = (
        compact.CodecFeatures()(x).mean(dim=1) for x in (blocky, flipped, rotated, shifted)
    )
    assert [torch.allclose(original, other, atol=1e-3) for other in others] == [True, True, False]


@pytest.mark.slow
def test_compact_classifies_held_out_devices(compact_model, small_dataset):
    rates = {
        r.measure: r.value for r in evaluate("provenance", small_dataset, model=compact_model).rates
    }
    assert rates["network: patches right"] == rates["network: files right"] == 1
    assert rates["network: AUC"] == rates["network: whatsapp taken for whatsapp"] == 1


@pytest.mark.slow
def test_analysis_gives_the_networks_verdict(compact_model, analyze_network, tmp_path):
    network = analyze_network(write_clip(tmp_path / "a.mp4", 1, "WA"), compact_model)
    assert network["verdict"] == "whatsapp"
    assert network["votes"] == {"whatsapp": 1, "native": 0}


@pytest.mark.slow
def test_a_video_model_says_nothing_of_an_image(compact_model, analyze_network, tmp_path):
    network = analyze_network(write_photo(tmp_path / "a.jpg", 1, "WA"), compact_model)
    assert network["verdict"] is None
    assert "videos only" in network["summary"]


@pytest.mark.slow
def test_ind_net_transfers_to_images_with_its_convolutions_frozen(
    ind_model, small_dataset, analyze_network, tmp_path
):
    settings = {"provenance.start_from": str(ind_model)}
    images = train(
        "provenance", small_dataset, tmp_path / "m", method="ind", epochs=2, settings=settings
    )
    before, after = (
        safetensors.torch.load(model.files["network.safetensors"])
        for model in (Bundle.load(ind_model), images)
    )
    unchanged = {name for name in before if torch.equal(before[name], after[name])}
    assert unchanged == {name for name in before if name.startswith("stream.")}
    network = analyze_network(write_photo(tmp_path / "a.jpg", 1, "WA"), tmp_path / "m")
    assert set(network["probabilities"]) == {"native", "whatsapp"}
    assert network["verdict"] is None  # two held-out files validate nothing


@pytest.mark.filterwarnings("ignore:the model was trained on")
@pytest.mark.parametrize(("method", "crop_pixels"), [("pred", 64), ("multiframe", 256)])
@pytest.mark.slow
def test_the_papers_networks_train_and_run(method, crop_pixels, small_dataset, tmp_path):
    options = {"epochs": 1, "device": "cpu", "settings": {"provenance.crop_pixels": crop_pixels}}
    train("provenance", small_dataset, tmp_path, method=method, **options)
    rates = {r.measure: r for r in evaluate("provenance", small_dataset, model=tmp_path).rates}
    assert rates["network: files right"].samples == 4


@pytest.mark.parametrize("method", ["ind", "compact"])
@pytest.mark.slow
def test_start_from_is_for_ind_net_only(method, compact_model, small_dataset, tmp_path):
    settings = {"provenance.start_from": str(compact_model)}
    with pytest.raises(UsageError, match="method ind"):
        train("provenance", small_dataset, tmp_path, method=method, settings=settings)


def test_unfit_datasets_are_refused(tmp_path):
    def assert_refused(reason):
        with pytest.raises(ForensixError, match=reason):
            train("provenance", tmp_path / "data", tmp_path / "model", method="compact")

    for seed in (1, 2):
        write_clip(tmp_path / f"data/native/{seed}.mp4", seed, "")
    assert_refused("two or more classes")
    write_clip(tmp_path / "data/whatsapp/1.mp4", 1, "WA")
    assert_refused("there is one for whatsapp")
    write_photo(tmp_path / "data/whatsapp/2.jpg", 2, "WA")
    assert_refused("here are both")


def validate_predictions(truth, predictions):
    logits = [5 * np.eye(3)[[prediction]] for prediction in predictions]
    trained = validate_network(["a", "b", "c"], logits, np.array(truth), [PROPERTIES], "")
    return msgspec.convert(trained.parameters["network"], ValidatedScope)


def test_only_precise_classes_are_validated():
    truth = [0] * 200 + [1] * 20 + [2] * 10
    assert validate_predictions(truth, truth).validated == ["a", "b"]
    assert validate_predictions(truth, [1] * 5 + truth[5:]).validated == ["a"]
    assert validate_predictions(truth[:220], truth[:220]).validated == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"codec": "av1"}, "av1"), ({"short_side": 2160}, "size"), ({"patches": [0]}, "fewer than 8")],
)
def test_files_outside_the_scope_are_skipped(change, reason):
    scope, features = validate_predictions([0, 1, 2], [0, 1, 2]), PROPERTIES | {"patches": [0] * 8}
    assert scope.find_skip_reason(features) is None
    assert reason in scope.find_skip_reason(features | change)


def test_rates_count_patches_and_files_apart():
    logits = np.array([[[2, 0], [2, 0], [0, 1]], [[3, 0], [0, 1], [0, 1]]])
    predictions = [evaluation.aggregate_patches(["a", "b"], patches, 1) for patches in logits]
    assert {
        r.measure: r.value for r in evaluation.compute_prediction_rates(["a", "b"], predictions, "")
    } == {
        "network: patches right": 0.6667,
        "network: files right": 0.5,
        "network: AUC": 1,
        "network: a taken for a": 1,
        "network: b taken for a": 1,
    }
    assert evaluation.compute_error_rates([], "") == []


@pytest.mark.slow
def test_analysis_needs_no_torch():
    code = (
        "import sys, forensix_provenance.inference, forensix_provenance.analyzers.pixels.inference"
    )
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def predict_on_each_device(model, path):
    for device in ("cuda", "cpu"):
        pipeline = Pipeline(["provenance"], models={"provenance": model}, device=device)
        yield pipeline.analyze(path).results["provenance"].details["network"]["probabilities"]


@pytest.mark.gpu
@pytest.mark.slow
def test_training_and_analysis_on_the_gpu(small_dataset, launches, tmp_path):
    train("provenance", small_dataset, tmp_path / "m", method="ind", epochs=1, device="cuda")
    assert set(launches) == {"_high_pass"}
    launches.clear()
    gpu, cpu = predict_on_each_device(tmp_path / "m", write_clip(tmp_path / "a.mp4", 1, "WA"))
    assert launches == ["_high_pass"]
    assert gpu == pytest.approx(cpu, abs=0.02)


@pytest.mark.gpu
@pytest.mark.usefixtures("launches")
@pytest.mark.slow
def test_compact_on_the_gpu(compact_model, tmp_path):
    gpu, cpu = predict_on_each_device(compact_model, write_clip(tmp_path / "a.mp4", 1, "WA"))
    assert gpu["whatsapp"] > 0.5
    assert gpu == pytest.approx(cpu, abs=1e-3)
