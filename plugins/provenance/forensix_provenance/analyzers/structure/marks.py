"""Marks of platforms and programs in a signature, and the muxers and encoders that many share."""

from dataclasses import dataclass

from forensix.signature import Layer, Signature
from forensix.signature.capture import uses_android_muxer, uses_apple_muxer
from forensix_provenance.features.origins import FFMPEG, identify_tool


@dataclass(frozen=True)
class Mark:
    name: str
    layer: Layer
    aspect: str
    prefix: str
    """The start of one of the aspect's values."""
    text: str

    def is_in(self, signature: Signature) -> bool:
        values = signature.get_traits(self.layer).get(self.aspect, ())
        return any(value.startswith(self.prefix) for value in values)


_GOOGLE = "ISO Media file produced by Google"
_OLD_GOOGLE = "IsoMedia File Produced by Google"
# WhatsApp comes first, because it adds its box to a container that may keep another's marks.
_PLATFORM_MARKS = (
    Mark("whatsapp", "container", "top level", "beam", "WhatsApp's `beam` box"),
    Mark("tiktok", "container", "keys", "vid_md5", "TikTok's `vid_md5` key"),
    Mark("meta", "container", "video compressor", "Lavc# h#_fbv", "the name of Meta's encoder"),
    Mark("twitter", "container", "video handler", "Vireo", "the name of X's muxer"),
    Mark("twitter", "container", "video handler", "Twitter", "the name of X's muxer"),
    Mark("snapchat", "container", "video handler", "Snap Video", "Snapchat's handler name"),
    Mark("youtube", "container", "video handler", _GOOGLE, "Google's handler name"),
    Mark("youtube", "container", "audio handler", _OLD_GOOGLE, "Google's handler name"),
    Mark("youtube", "container", "writer", "google", "the name of Google's WebM muxer"),
    Mark("youtube", "stream", "message uuids", "a4dcf53f", "the message of YouTube's encoder"),
)
# ByteDance's products share one encoder and muxer, so only a mark tells TikTok from the others.
SHARED_PIPELINES = {"tiktok": "ByteDance", "douyin": "ByteDance"}
_ADOBE_TIMECODE = "©TIM"
_FFMPEG_MINOR_VERSION = " 512"
_CAMERAS_WITH_FFMPEG = ("DJI", "Ambarella", "INS")  # as their handler names have it


def find_platform_mark(signature: Signature, layer: Layer) -> Mark | None:
    """Return the mark of the last platform that left one in `layer`."""
    return next((m for m in _PLATFORM_MARKS if m.layer == layer and m.is_in(signature)), None)


def identify_muxing_program(signature: Signature) -> str | None:
    """Return the tool that wrote the container. FFmpeg is recognised even without its tag."""
    traits, writer = signature.container, _get_container_value(signature, "writer")
    if tool := identify_tool(writer):
        return tool
    if _ADOBE_TIMECODE in traits.get("user data", ()):
        return "adobe"
    has_layout = (
        _has_ffmpeg_brand(signature)
        and not traits["top level"].isdisjoint({"free", "wide", "moof"})
        and not uses_android_muxer(signature)
    )
    return FFMPEG if writer == "Lavf" or has_layout else None


def uses_public_encoder(signature: Signature) -> bool:
    """Return whether x264 or x265 lists its options, which anyone can reproduce."""
    return bool(signature.stream.get("encoder options"))


def has_default_encoding(signature: Signature) -> bool:
    """Return whether x264 or x265 ran with its default GOP, and not in a server's segments."""
    options = signature.stream.get("encoder options", frozenset())
    return "keyint=250" in options and "stitchable=1" not in options


def uses_phone_muxer(signature: Signature) -> bool:
    """Return whether the muxer is the one that Apple or Android provides to every app.

    Telegram's own muxer has Android's handler name, but FFmpeg's brand.
    """
    is_android = uses_android_muxer(signature) and not _has_ffmpeg_brand(signature)
    return is_android or uses_apple_muxer(signature)


def is_quicktime_export(signature: Signature) -> bool:
    """Return whether Apple's muxer wrote a QuickTime file. Most platforms' apps write MP4."""
    return uses_apple_muxer(signature) and _get_container_value(signature, "brand").startswith("qt")


def has_relayed_stream(signature: Signature, label: str) -> bool:
    """Return whether a file from the platform `label` holds a stream that it did not encode.

    WhatsApp's own encoders are the phone's: they reorder no frames and name no compressor.
    """
    if mark := find_platform_mark(signature, "stream"):
        return mark.name != label
    if label != "whatsapp":
        return False
    reorders = signature.stream.get("reordered run", {"0"}) != {"0"}
    has_compressor = bool(_get_container_value(signature, "video compressor"))
    return reorders or has_compressor or uses_public_encoder(signature)


def may_be_camera(signature: Signature) -> bool:
    """Return whether the file names one of the makers whose cameras record through FFmpeg."""
    names = "".join(_get_container_value(signature, name) for name in ("video handler", "writer"))
    return any(maker in names for maker in _CAMERAS_WITH_FFMPEG)


def _has_ffmpeg_brand(signature: Signature) -> bool:
    return _get_container_value(signature, "brand").endswith(_FFMPEG_MINOR_VERSION)


def _get_container_value(signature: Signature, aspect: str) -> str:
    return min(signature.container.get(aspect, ()), default="")
