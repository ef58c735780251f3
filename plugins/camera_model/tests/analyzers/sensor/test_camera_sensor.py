import struct

import pytest
from camera_files import MATRIX, build_box, build_handler, pack_words, write_iphone

from forensix.media import Media
from forensix.pipeline import Pipeline
from forensix.training.fitting import train
from forensix_camera_model.analyzers.sensor.extraction import read_sensor_features
from forensix_camera_model.analyzers.sensor.inference import Comparison, SensorProfile

LOCAL_KEY = "\0\0\0\7"
INFO_KEY = b"com.apple.quicktime.live-photo-info"


def pack_record(exposure_us, zoom, version=3):
    return build_box(LOCAL_KEY, struct.pack("<If24xf100x", version, exposure_us / 1e6, zoom))


def build_metadata_track(samples, offset, key):
    keys = build_box("keys", build_box(LOCAL_KEY, build_box("keyd", b"mdta", key)))
    tables = build_box(
        "stbl",
        build_box("stsd", pack_words(0, 1), build_box("mebx", pack_words(0, 1), keys)),
        build_box("stts", pack_words(0, 1, len(samples), 20)),
        build_box("stsc", pack_words(0, 1, 1, len(samples), 1)),
        build_box("stsz", pack_words(0, 0, len(samples), *map(len, samples))),
        build_box("stco", pack_words(0, 1, offset)),
    )
    media = build_box(
        "mdia",
        build_box("mdhd", pack_words(0, 1, 1, 600, 60, 0)),
        build_handler(b"meta", b"Core Media Metadata"),
        build_box("minf", tables),
    )
    header = build_box("tkhd", pack_words(15, 1, 1, 2, 0, 60, 0, 0, 0, 0), MATRIX, bytes(8))
    return build_box("trak", header, media)


def write_live_photo(path, samples, key=INFO_KEY):
    """The samples follow the movie box, so a first pass measures their offset."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"make": None, "size": (160, 128)}
    size = write_iphone(path, extra=build_metadata_track(samples, 0, key), **options).stat().st_size
    track = build_metadata_track(samples, size + 8, key)
    return write_iphone(path, extra=track, tail=build_box("free", *samples), **options)


def test_exposure_times_and_the_most_frequent_zoom_are_read(tmp_path):
    samples = [pack_record(16_671, 2.5), pack_record(8338, 1.90406), pack_record(8338, 1.90406)]
    features = read_sensor_features(Media(write_live_photo(tmp_path / "a.mov", samples)))
    assert features == {"exposures_us": [8338, 16_671], "zoom": 1.90406}


@pytest.mark.parametrize(
    ("sample", "key"),
    [
        (pack_record(8338, 1.9), b"com.apple.quicktime.video-orientation"),
        (pack_record(8338, 1.9, version=4), INFO_KEY),
        (pack_record(float("nan"), 1.9), INFO_KEY),
        (pack_record(8338, float("inf")), INFO_KEY),
        (pack_record(8338, 1.9)[:20], INFO_KEY),
        (bytes(144), INFO_KEY),
    ],
    ids=["other key", "other version", "NaN", "infinite", "truncated", "zeroed"],
)
def test_other_samples_give_no_features(tmp_path, sample, key):
    features = read_sensor_features(Media(write_live_photo(tmp_path / "a.mov", [sample], key)))
    assert features == {"exposures_us": [], "zoom": None}


@pytest.mark.parametrize(
    ("zoom", "exposures_us", "expected"),
    [
        (1.90406, [16_671], Comparison("match", "match")),
        (1.9466, [16_670, 8333], Comparison("conflict", "conflict")),
        (1.85, [300], Comparison("conflict", "unknown")),
        (1.3057, [8338, 8347], Comparison("unknown", "match")),
        (None, [], Comparison()),
    ],
    ids=["same model", "other model", "one reference's zoom", "front camera", "no metadata"],
)
def test_only_hardware_constants_are_compared(zoom, exposures_us, expected):
    zooms = [1.90406, 1.90406, 1.3057, 1.3057, 1.85]
    references = [{"exposures_us": [8338, 16_671], "zoom": each} for each in zooms]
    video = {"exposures_us": exposures_us, "zoom": zoom}
    assert SensorProfile.from_videos(references).compare_video(video) == expected
    assert SensorProfile().compare_video(video) == Comparison()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:one stream is not used")
def test_the_lens_constant_separates_cameras_with_identical_content(tmp_path):
    for camera, zoom in {"first": 1.9358, "second": 1.9466}.items():
        for index in range(4):
            path = tmp_path / "references" / camera / f"{index}.mov"
            write_live_photo(path, [pack_record(1000 * (index + 1), zoom)])
    train("camera_model", tmp_path / "references", tmp_path / "lab")

    def analyze(zoom, **settings):
        path = write_live_photo(tmp_path / "questioned.mov", [pack_record(500, zoom)])
        settings = {f"camera_model.{key}": value for key, value in settings.items()}
        models = {"camera_model": tmp_path / "lab"}
        pipeline = Pipeline(["camera_model"], models=models, settings=settings)
        return pipeline.analyze(path).results["camera_model"]

    result = analyze(1.9466)
    assert result.verdict == "second"
    assert "sensor metadata" in result.details["basis"]
    assert "can be forged" in result.summary
    assert analyze(1.971).details["content"]["sensor"]["second"]["lens"] == "conflict"
    assert analyze(1.971).status == "inconclusive"
    assert analyze(1.9466, sensor_metadata=False).status == "inconclusive"
