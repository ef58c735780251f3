from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import av
import numpy as np
import pytest

from forensix.errors import ForensixError
from forensix.media import Media
from forensix.media.boxes import find_boxes
from forensix.media.headers import read_headers
from forensix.signature import Library, Reference, Signature, compute_similarity, read_signature
from forensix.signature.traits import build_traits, compute_differences
from forensix.testing import remux


def encode_video(path, codec="libx264", options=None, tags=None):
    with av.open(path, "w") as output:
        output.metadata.update(tags or {})
        stream = output.add_stream(codec, 25, options=options, width=64, height=64)
        for shade in range(24):
            picture = np.full((64, 64, 3), 100 + shade, np.uint8)
            output.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        output.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    options = {"x264-params": "keyint=10:scenecut=0:bframes=2:b-adapt=0:ref=3:b-pyramid=0"}
    return encode_video(tmp_path_factory.mktemp("signature") / "clip.mp4", options=options)


def test_headers_hold_the_encoders_settings_and_leave_the_packets_whole(clip):
    with av.open(clip) as container:
        stream = container.streams.video[0]
        packets = list(islice(container.demux(stream), 3))
        headers = read_headers(stream, packets)
    assert headers.first("Sequence Parameter Set")["max_num_ref_frames"] == 3
    assert b"keyint=10" in headers.user_data[0]
    assert all(packet.size for packet in packets)
    assert av.logging.get_level() is None


def test_headers_from_several_threads_do_not_mix(clip, tmp_path):
    paths = [clip, encode_video(tmp_path / "other.mp4", options={"profile": "baseline"})] * 8
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda path: Media(path).headers, paths))
    assert together == [Media(path).headers for path in paths]
    assert together[0] != together[1]


def test_parameter_sets_survive_zeroed_media_data(clip, tmp_path):
    [mdat], data = find_boxes(Media(clip).boxes, "mdat"), bytearray(clip.read_bytes())
    data[mdat.offset + 8 : mdat.offset + mdat.size] = bytes(mdat.size - 8)
    (tmp_path / "zeroed.mp4").write_bytes(data)
    zeroed, whole = (read_signature(Media(p)).stream for p in (tmp_path / "zeroed.mp4", clip))
    assert zeroed["sequence parameters"] == whole["sequence parameters"]


def test_frame_pattern(clip):
    stream = read_signature(Media(clip)).stream
    assert (stream["key frame gap"], stream["reordered run"]) == ({"10"}, {"2"})


@pytest.mark.parametrize("suffix", ["mov", "mkv", "ts"])
def test_a_remux_changes_the_container_and_keeps_the_stream(clip, tmp_path, suffix):
    before = read_signature(Media(clip))
    after = read_signature(Media(remux(clip, tmp_path / f"copy.{suffix}")))
    assert after.container["writer"] == {"Lavf"}
    assert after.stream["encoder"] == {"x264"}
    assert compute_similarity(before.container, after.container) < 0.8
    assert compute_similarity(before.stream, after.stream) > 0.9


@pytest.mark.parametrize(
    ("codec", "name"),
    [
        ("libx265", "a.mp4"),
        ("libvpx-vp9", "a.webm"),
        ("libsvtav1", "a.mkv"),
        ("mpeg2video", "a.ts"),
    ],
)
def test_parameters_of_other_codecs(tmp_path, codec, name):
    assert read_signature(Media(encode_video(tmp_path / name, codec))).stream["sequence parameters"]


def test_avi_chunks(tmp_path):
    signature = read_signature(Media(encode_video(tmp_path / "a.avi", "mpeg4")))
    assert {"hdrl>avih", "strh>strf"} <= signature.container["chunk order"]
    assert "sequence parameters" not in signature.stream


@pytest.mark.parametrize("suffix", ["mov", "mp4", "mkv"])
def test_tag_values_stay_out(tmp_path, suffix):
    def signature(name, year):
        tags = {"title": name, "make": name, "creation_time": f"{year}-01-02T03:04:05Z"}
        return read_signature(Media(encode_video(tmp_path / f"{name}.{suffix}", tags=tags)))

    assert signature("Ann", 2020) == signature("Robert", 2024)


def test_unknown_is_not_compared_but_absent_is():
    traits = build_traits({"brand": "mp42", "keys": ["a", "b"]})
    assert compute_similarity(traits, build_traits({"brand": "mp42", "keys": None})) == 1
    assert compute_similarity(traits, build_traits({"brand": "mp42", "keys": []})) == 0.5
    assert compute_similarity(traits, {}) == 0
    assert compute_differences(traits, build_traits({"keys": ["b", "c"]})) == {
        "keys": (["a"], ["c"])
    }


def reference(label, *boxes):
    return Reference(label, "source", Signature(build_traits({"boxes": boxes})))


def test_ranking_gives_each_class_its_closest_reference():
    library = Library([reference("far", "a", "x"), reference("near", "y"), reference("near", "a")])
    query = reference("", "a").signature
    ranked = library.rank_classes(query, "container")
    assert [(match.name, match.similarity) for match in ranked] == [("near", 1), ("far", 0.5)]
    assert library.rank_classes(query, "stream") == []


def test_a_library_is_stored_the_same_whatever_its_order():
    one, two = reference("one", "a", "b", "c"), reference("two", "d")
    data = Library([two, one, two]).to_bytes()
    assert data == Library([one, two]).to_bytes()
    assert Library.from_bytes(data).references == (one, two)
    with pytest.raises(ForensixError, match="damaged"):
        Library.from_bytes(data[:-9])


def test_missing_aspects_do_not_count_as_agreement(clip):
    traits = read_signature(Media(clip)).container
    assert compute_similarity({"format": traits["format"]}, traits) < 0.2
    assert compute_similarity(traits, {"format": traits["format"]}) < 0.2
