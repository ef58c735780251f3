"""Decoding requests and feature extraction, for the analyzers that the method runs."""

from collections.abc import Iterator

from forensix.context import Context
from forensix.errors import NotApplicableError
from forensix.media import AudioBlock, Frame, Media, Needs
from forensix.signature.container import find_first_track
from forensix_camera_model.analyzers.content import load_classifier
from forensix_camera_model.analyzers.features import Features
from forensix_camera_model.analyzers.sensor.extraction import read_sensor_features
from forensix_camera_model.analyzers.structure.extraction import read_evidence
from forensix_camera_model.methods import get_method
from forensix_camera_model.settings import CameraSettings


def get_needs(media: Media, context: Context[CameraSettings]) -> Needs | None:
    """Return what the content analyzer needs decoded. The structure analyzer needs nothing."""
    name = get_method(context).classifier
    # A box dump has a video track's boxes, but no track.
    is_usable_dump = not (name or media.tracks) and find_first_track(media.boxes, "vide")
    if not (media.video or is_usable_dump) or media.is_still:
        raise NotApplicableError("The file has no video.")
    return load_classifier(name).get_needs(media, context) if name else None


def extract_features(
    media: Media, decoded: Iterator[Frame | AudioBlock], context: Context[CameraSettings]
) -> Features:
    features = Features(structure=read_evidence(media).to_features())
    if name := get_method(context).classifier:
        features["content"] = load_classifier(name).extract_features(media, decoded, context)
        features["sensor"] = read_sensor_features(media)
    return features
