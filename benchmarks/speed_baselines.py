"""The papers' recipes written the plain way: every frame decoded, SciPy, eager float32 torch.

Usage: python benchmarks/speed_baselines.py JOB ARGUMENT...
"""

import sys
import time
from pathlib import Path

import av
import numpy as np

BATCH_SIZE = 4  # the fastest on a CPU; larger ones fall out of its cache
PATCH_PIXELS = 256


def decode_frames(path):
    with av.open(path) as container:
        container.streams.video[0].thread_type = "AUTO"
        yield from container.decode(video=0)


def read_audio(path):
    with av.open(path) as container:
        blocks = [frame.to_ndarray()[0] for frame in container.decode(audio=0)]
        return np.concatenate(blocks), container.streams.audio[0].rate


def decode_audio(path):
    with av.open(path) as container:
        print(sum(frame.to_ndarray().shape[1] for frame in container.decode(audio=0)))


def run_network(network, inputs):
    import torch

    with torch.no_grad():
        return [network.eval()(batch) for batch in torch.tensor(np.array(inputs)).split(BATCH_SIZE)]


def classify_camera(path, directory):
    """Late fusion EE192: 500 pairs of patches, and a majority vote."""
    import safetensors.torch
    import torch
    from scipy.signal import resample_poly

    from forensix.bundles import Bundle
    from forensix_camera_model.analyzers.content.cnn import networks
    from forensix_camera_model.methods import WIDEBAND

    model, random = Bundle.load(Path(directory)), np.random.default_rng(0)
    with av.open(path) as container:
        frame_numbers = set(np.linspace(0, container.streams.video[0].frames - 1, 50).round())
    patches = []
    for number, frame in enumerate(decode_frames(path)):
        if number in frame_numbers:
            rgb = frame.to_ndarray(format="rgb24").transpose(2, 0, 1)
            corners = random.integers(np.array(rgb.shape[1:]) - PATCH_PIXELS, size=(10, 2))
            patches += [rgb[:, y : y + PATCH_PIXELS, x : x + PATCH_PIXELS] for y, x in corners]
    samples, rate = read_audio(path)
    samples = resample_poly(samples, WIDEBAND.sample_rate, rate).astype(np.float32)
    starts = random.integers(len(samples) - WIDEBAND.patch_length, size=len(patches))
    inputs = patches, [samples[start : start + WIDEBAND.patch_length] for start in starts]
    classes, scores = model.card.classes, []
    streams = {
        "picture": networks.build_video_branch(len(classes), None),
        "sound": networks.build_efficientnet_audio_branch(len(classes), WIDEBAND, None),
    }
    for (name, network), material in zip(streams.items(), inputs, strict=True):
        network.load_state_dict(safetensors.torch.load(model.files[f"{name}.safetensors"]))
        scores.append(
            torch.cat([logits for logits, _ in run_network(network, material)]).softmax(1)
        )
    print(classes[torch.maximum(*scores).argmax(1).mode().values])


def classify_platform(path, directory):
    """MultiFrame-Net on every patch of every I-frame and the three P-frames after it."""
    import safetensors.torch
    import torch
    from scipy import ndimage

    from forensix.bundles import Bundle
    from forensix_provenance.analyzers.pixels import paper
    from forensix_provenance.analyzers.pixels.extraction import split_patches
    from forensix_provenance.analyzers.pixels.factory import build_network

    model = Bundle.load(Path(directory))
    weights = safetensors.torch.load(model.files["network.safetensors"])
    network = build_network("multiframe", len(model.card.classes), lambda luma, _: luma, weights)
    network.load_state_dict(weights)
    s5a, group, logits = paper.build_s5a_filter().taps.numpy(), [], []
    for frame in decode_frames(path):
        kind = av.video.frame.PictureType(frame.pict_type).name
        if kind == "I" or (kind == "P" and group):
            luma = frame.to_ndarray(format="gray").astype(np.float32)
            if kind == "I":
                group = [ndimage.convolve(luma, s5a)]
            else:
                group.append(luma - ndimage.gaussian_filter(luma, 1, radius=2))
        if len(group) == 4:
            logits += run_network(network, split_patches(np.stack(group)))
            group = []
    print(model.card.classes[torch.cat(logits).argmax(1).mode().values])


def extract_with_libhum(path):
    import libhum.analysis
    import soundfile

    print(len(libhum.analysis.compute_enf(*soundfile.read(path), 50).enf.signal))


def time_epoch(references, variant):
    """Prints the seconds of one epoch of the picture network, from the feature cache."""
    import torch

    from forensix.engine.runner import Detector
    from forensix.training import fitting, loop
    from forensix_camera_model.analyzers.content.cnn import networks, training
    from forensix_camera_model.analyzers.content.references import build_reference_videos
    from speed_inputs import SMALL_SETTINGS

    detector = Detector.create("camera_model", SMALL_SETTINGS).with_method("visual", epochs=1)
    context, items = detector.context, fitting.select_items(Path(references), detector)
    examples = fitting.load_training_examples(items, detector)
    videos = build_reference_videos(examples, sorted({example.label for example in examples}))
    data = training.PatchDataset.from_videos(videos, ["picture"], context)
    schedule = training.build_schedule(context.settings)
    network, start_time = networks.build_video_branch(2, None), time.perf_counter()

    def compute_loss(outputs, cameras):
        return torch.nn.functional.cross_entropy(outputs[0], cameras)

    if variant == "ours":
        loop.fit_network(lambda: network, data, None, schedule, context, loss=compute_loss)
    else:
        network.front.forward = torch.Tensor.float  # in torch's usual memory layout
        optimizer = torch.optim.Adam(network.parameters())
        for rows in torch.randperm(len(data)).split(schedule.batch_size):
            patches, cameras = map(torch.tensor, data.batch(rows.numpy(), None))
            optimizer.zero_grad()
            compute_loss(network(patches), cameras).backward()
            optimizer.step()
    print(f"seconds: {time.perf_counter() - start_time}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
