import numpy as np
import pytest
from talkers import SAMPLE_RATE_HZ

from forensix_dubbing.features import pretrained
from forensix_dubbing.features.speech.spectra import compute_mfcc
from forensix_dubbing.features.speech.whisper import LAYER_COUNT, WhisperEncoder


def test_mfcc_has_40_values_every_10_ms_and_only_energy_depends_on_gain(talker):
    audio = talker.audio[:SAMPLE_RATE_HZ]
    quiet, loud = compute_mfcc(audio), compute_mfcc(10 * audio)
    assert quiet.shape == (100, 40)
    assert np.median(loud[:, -1] - quiet[:, -1]) == pytest.approx(np.log(100), abs=0.01)
    assert np.median(np.abs(loud[:, :-1] - quiet[:, :-1])) < 0.01


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_whisper_encoder_agrees_with_transformers(talker, device):
    import torch
    from safetensors.torch import load_file
    from transformers import WhisperConfig, WhisperFeatureExtractor
    from transformers.models.whisper import modeling_whisper

    # Silent ends, because the reference pads by reflection and ours with zeros.
    audio = np.pad(talker.audio[: 3 * SAMPLE_RATE_HZ], SAMPLE_RATE_HZ // 2)
    step_count, path = 200, pretrained.WHISPER.find()
    config = WhisperConfig(encoder_layers=LAYER_COUNT, max_source_positions=step_count)
    reference = modeling_whisper.WhisperEncoder(config).eval()
    tensors = load_file(path)
    state = {name: tensors[f"model.encoder.{name}"] for name in reference.state_dict()}
    state["embed_positions.weight"] = state["embed_positions.weight"][:step_count]
    reference.load_state_dict(state)
    reference.layer_norm = torch.nn.LayerNorm(config.d_model, elementwise_affine=False)
    inputs = WhisperFeatureExtractor(chunk_length=4)(audio, sampling_rate=SAMPLE_RATE_HZ)
    with torch.no_grad():
        expected = reference(torch.tensor(np.array(inputs.input_features))).last_hidden_state[0]
    error = WhisperEncoder(path, device).encode_audio(audio) - expected.numpy()
    assert np.sqrt(np.mean(error**2)) < 0.005  # the states have unit variance
