from dataclasses import replace

import cv2
import numpy as np
import pytest
from talkers import generate_articulation, render_frames, synthesize_voice, write_clip

from forensix.errors import ForensixError
from forensix.pipeline import Pipeline
from forensix.training.fitting import train
from forensix_dubbing.analyzers.lip_synthesis import dinov2
from forensix_dubbing.analyzers.lip_synthesis.inference import analyze_lip_synthesis
from forensix_dubbing.analyzers.lip_synthesis.training import MouthClip, train_probe
from forensix_dubbing.features import pretrained

WIDTH = 16


def generate_features(seed, is_regenerated, shortcut=0.0):
    """Return samples in which column 0 marks the generator, and column 1 the source's camera."""
    random = np.random.default_rng(seed)
    features = random.normal(size=WIDTH) * 0.3 + random.normal(size=(6, WIDTH)) * 0.3
    features[:, :2] += 3.0 * is_regenerated, shortcut
    return features


def list_samples(features, eye_span_pixels=80, detail=1.0):
    return [
        {
            "time": float(index),
            "eye_span_pixels": eye_span_pixels,
            "detail": detail,
            "features": row,
        }
        for index, row in enumerate(features)
    ]


@pytest.fixture(scope="module")
def clips():
    """All regenerated clips come from one camera, and most genuine clips from another."""
    paired = [
        MouthClip(generate_features(seed, bool(generator), shortcut=3), 1.0, str(seed), generator)
        for seed in range(8)
        for generator in (None, "generator")
    ]
    return paired + [
        MouthClip(generate_features(s, False), 1.0, str(s), None) for s in range(8, 60)
    ]


def test_probe_learns_the_generator_and_not_the_camera(clips):
    probe, (rate,) = train_probe(clips)
    genuine = list_samples(generate_features(100, False, shortcut=3))
    regenerated = list_samples(generate_features(101, True))
    assert rate.value > 0.99
    assert not analyze_lip_synthesis(genuine, probe).is_regenerated
    assert analyze_lip_synthesis(regenerated, probe).is_regenerated


def test_probe_abstains_outside_its_training_data(clips):
    probe, features = train_probe(clips)[0], generate_features(101, True)
    assert analyze_lip_synthesis(list_samples(features + 10), probe) is None
    assert analyze_lip_synthesis(list_samples(features, eye_span_pixels=30), probe) is None
    assert analyze_lip_synthesis(list_samples(features, detail=0.8), probe) is None
    assert analyze_lip_synthesis(list_samples(features[:2]), probe) is None


def test_unpaired_clips_are_refused(clips):
    unpaired = [replace(clip, source=str(index)) for index, clip in enumerate(clips)]
    with pytest.raises(ForensixError, match="the dataset has 0"):
        train_probe(unpaired)


def blur_mouths(frames):
    """Simulate a generator of low resolution."""
    frames = [frame.copy() for frame in frames]
    for frame in frames:
        frame[145:185, 90:150] = cv2.GaussianBlur(frame, (0, 0), 1.5)[145:185, 90:150]
    return frames


@pytest.mark.slow
def test_laboratory_trains_on_its_own_pairs(tmp_path, talker, genuine_clip):
    for seed in range(10, 15):
        articulation = generate_articulation(4, seed)
        frames, audio = render_frames(articulation), synthesize_voice(articulation, seed)
        write_clip(tmp_path / f"pairs/genuine/{seed}/a.mp4", frames, audio if seed > 10 else None)
        write_clip(tmp_path / f"pairs/regenerated/{seed}/a.mp4", blur_mouths(frames), audio)
    train("dubbing", tmp_path / "pairs", tmp_path / "model", method="cca")
    pipeline = Pipeline(["dubbing"], models={"dubbing": tmp_path / "model"})
    regenerated_clip = write_clip(tmp_path / "a.mp4", blur_mouths(talker.frames), talker.audio)
    genuine, regenerated = (
        pipeline.analyze(path).results["dubbing"] for path in (genuine_clip, regenerated_clip)
    )
    assert genuine.verdict == "matched"
    assert genuine.answers[0].caveat  # a low score clears nothing
    assert regenerated.status == "inconclusive"
    assert regenerated.findings[0].kind == "regenerated_lips"
    assert regenerated.details["lip_synthesis_score"] > genuine.details["lip_synthesis_score"]
    compressed_clip = write_clip(tmp_path / "b.mp4", talker.frames[:100], talker.audio, crf=44)
    compressed = pipeline.analyze(compressed_clip).results["dubbing"]
    assert compressed.details["lip_synthesis_score"] is None


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_dinov2_encoder_agrees_with_transformers(talker, tmp_path, device):
    import torch
    from transformers import Dinov2Config, Dinov2Model

    image, path = talker.frames[3][120:204, 64:176], pretrained.DINOV2.find()
    (tmp_path / "model.safetensors").symlink_to(path)
    config = Dinov2Config(
        hidden_size=384, num_attention_heads=6, num_hidden_layers=dinov2.BLOCK_COUNT, image_size=518
    )
    reference = Dinov2Model.from_pretrained(tmp_path, config=config)
    reference.layernorm = torch.nn.LayerNorm(384, eps=1e-6, elementwise_affine=False)
    pixels = (image / np.float32(255) - dinov2.IMAGENET_MEAN) / dinov2.IMAGENET_DEVIATION
    with torch.no_grad():
        expected = reference(torch.tensor(pixels).permute(2, 0, 1)[None]).last_hidden_state[0, 1:]
    error = dinov2.DinoEncoder(path, device).encode_image(image) - expected.numpy()
    assert np.sqrt(np.mean(error**2)) < 0.005  # the tokens have unit variance
