"""Each way of decoding gives readers the frames that they asked for."""

import shutil
from dataclasses import replace

import av
import numpy as np
import pytest

from forensix.media import FrameNeed, Media, Needs, decode_streams, decoding_modes, read_media
from forensix.media.decoding_modes import Mode, configure_codec, needs_filter, plan_modes
from forensix.media.metadata import MetadataReader
from forensix.media.video_decoder import VideoDecoder
from forensix.media.writing import write_media
from forensix.testing import moving_pattern

APPROXIMATE = FrameNeed(approximate=True)


def write_video(directory, parameters="keyint=10:bframes=0", frame_count=30, encoder="x264"):
    options = {f"{encoder}-params": f"{parameters}:scenecut=0", "crf": "35"}
    return write_media(
        directory / "a.mp4",
        frames=moving_pattern(frame_count),
        video_codec=f"lib{encoder}",
        video_options=options,
    )


def read_frames(media, need):
    return read_media(media, Needs(need), list)


def list_changed_numbers(frames, expected):
    pairs = zip(frames, expected, strict=True)
    return [a.number for a, b in pairs if not np.array_equal(a.rgb(), b.rgb())]


@pytest.fixture
def no_size_limits(monkeypatch):
    monkeypatch.setattr(decoding_modes, "_MIN_UNFILTERED_PIXELS", 1)
    monkeypatch.setattr(decoding_modes, "_MIN_HARDWARE_PIXELS", 1)
    monkeypatch.setattr(decoding_modes, "_EXACT_PACKETS", 5)


@pytest.mark.usefixtures("no_size_limits")
@pytest.mark.parametrize("encoder", ["x264", "x265"])  # x265's key frames are not IDR frames
def test_approximate_frames_keep_key_frames_and_the_start_exact(tmp_path, encoder):
    media = Media(write_video(tmp_path, encoder=encoder))
    changed = list_changed_numbers(read_frames(media, APPROXIMATE), read_frames(media, FrameNeed()))
    assert {number // 10 for number in changed} == {1, 2}
    assert not media.packets.key[changed].any()


@pytest.mark.usefixtures("no_size_limits")
@pytest.mark.parametrize(
    "other",
    [
        FrameNeed(),
        FrameNeed([13]),
        FrameNeed([10]),
        FrameNeed([20], side_data=True),
        FrameNeed([3]),
    ],
)
def test_frames_do_not_depend_on_other_readers(tmp_path, other):
    media, needs = Media(write_video(tmp_path)), {"approximate": APPROXIMATE, "other": other}
    outcomes, _ = decode_streams(media, {key: (Needs(need), list) for key, need in needs.items()})
    for key, need in needs.items():
        assert list_changed_numbers(outcomes[key].result(), read_frames(media, need)) == []


@pytest.mark.usefixtures("no_size_limits")
def test_thumbnails_key_frames_and_the_start_need_no_second_pass(tmp_path):
    media = Media(write_video(tmp_path))
    thumbnails = MetadataReader(media, full=True).needs.frames
    needs = [thumbnails, FrameNeed([10, 20]), FrameNeed(range(5), side_data=True), FrameNeed([13])]
    assert [needs_filter(media, need) for need in needs] == [False, False, False, True]


def test_small_frames_are_exact(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding_modes, "_EXACT_PACKETS", 0)
    assert set(plan_modes(Media(write_video(tmp_path)), [APPROXIMATE])) == {Mode.EXACT}


@pytest.mark.usefixtures("no_size_limits")
def test_long_gops_are_exact(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding_modes, "_EXACT_PACKETS", 0)
    media = Media(write_video(tmp_path, "keyint=70", frame_count=80))
    assert plan_modes(media, [APPROXIMATE]) == [Mode.EXACT] * 70 + [Mode.UNFILTERED] * 10


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [("bframes=0", "AUTO"), ("bframes=3", "SLICE"), ("bframes=0:tff=1", "SLICE")],
)
def test_side_data_uses_frame_threads_only_without_delayed_output(tmp_path, parameters, expected):
    media = Media(write_video(tmp_path, parameters))
    with media.open() as container:
        codec = container.streams.video[0].codec_context
        configure_codec(codec, Mode.SIDE_DATA, media.packets)
        assert codec.thread_type.name == expected


def test_motion_vectors_do_not_depend_on_the_thread_count(tmp_path, monkeypatch):
    media = Media(write_video(tmp_path, "keyint=99:bframes=0"))

    def read_motion(thread_count):
        monkeypatch.setenv("FORENSIX_THREADS", str(thread_count))
        frames = read_frames(media, FrameNeed(side_data=True))[1:]
        vectors = [frame.picture.side_data["MOTION_VECTORS"].to_ndarray() for frame in frames]
        return [each[["dst_x", "dst_y", "motion_x", "motion_y"]].tolist() for each in vectors]

    assert read_motion(8) == read_motion(1)


class InterleavingContext:
    """Simulates NVDEC's output with a software decoder."""

    def __init__(self, context):
        vars(self)["context"] = context

    def __getattr__(self, name):
        return getattr(self.context, name)

    def __setattr__(self, name, value):
        setattr(self.context, name, value)

    def decode(self, packet):
        name = "p010le" if self.format.components[0].bits == 10 else "nv12"
        return [picture.reformat(format=name) for picture in self.context.decode(packet)]


@pytest.fixture
def nvdec(monkeypatch):
    """The real decoder if there is a GPU, and else its simulation."""
    if shutil.which("nvidia-smi"):
        return
    acquire_codec = VideoDecoder._acquire_codec

    def acquire_simulated_codec(self, mode):
        codec = acquire_codec(self, mode)
        return replace(codec, context=InterleavingContext(codec.context))

    monkeypatch.setattr("forensix.media.file.HWAccel", lambda _: None)
    monkeypatch.setattr(VideoDecoder, "_acquire_codec", acquire_simulated_codec)


@pytest.mark.gpu
@pytest.mark.usefixtures("no_size_limits", "nvdec")
@pytest.mark.parametrize(
    ("encoder", "pixel_format"),
    [("libx264", "yuv420p"), ("libx264", "yuvj420p"), ("libx265", "yuv420p10le")],
)
def test_hardware_frames_equal_software_frames(tmp_path, encoder, pixel_format):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream(encoder, 25)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 320, 240, pixel_format
        for image in moving_pattern(12):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image)))
        container.mux(stream.encode())
    media = Media(tmp_path / "a.mp4", device="cuda")
    assert set(plan_modes(media, [FrameNeed()])) == {Mode.HARDWARE}
    with media.open() as container:
        expected = list(container.decode(video=0))
    for frame, picture in zip(read_frames(media, FrameNeed()), expected, strict=True):
        assert frame.picture.format.name == picture.format.name
        assert frame.picture.color_range == picture.color_range
        assert np.array_equal(frame.picture.to_ndarray(), picture.to_ndarray())


@pytest.mark.usefixtures("no_size_limits")
def test_side_data_is_decoded_in_software(tmp_path):
    media = Media(write_video(tmp_path), device="cuda")
    modes = plan_modes(media, [FrameNeed(), FrameNeed([3], side_data=True)])
    assert modes == [Mode.SIDE_DATA] * 10 + [Mode.HARDWARE] * 20
