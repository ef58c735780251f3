"""Marks that programs leave in a file, even where they keep the rest of its structure."""

from collections.abc import Iterable

from forensix.signature import Layer, Reference, Signature

_FFMPEG_BRAND: tuple[Layer, str, str] = ("container", "brand", "isom 512")
_TIMESCALE_ASPECT = "movie timescale"
_XMP_UUID = "be7acfcb97a942e89c71999491e3afac"
_METADATA_EDITOR = "a metadata editor such as ExifTool has added XMP data"

# (layer, aspect, value) -> what it shows, whatever camera the file came from.
_CONCLUSIVE: dict[tuple[Layer, str, str], str] = {
    ("container", "writer", "Lavf"): "FFmpeg wrote the container",
    ("container", "video vendor", "FFMP"): "FFmpeg wrote the container",
    ("container", "top level", "beam"): "it carries the `beam` box that WhatsApp adds",
    ("stream", "encoder", "x264"): "the software encoder x264 made the picture",
    ("stream", "encoder", "x265"): "the software encoder x265 made the picture",
    ("stream", "encoder", "Lavc"): "FFmpeg encoded the picture",
}
# Some cameras write these too, so they count only against references of the same camera.
_RELATIVE: dict[tuple[Layer, str, str], str] = {
    ("container", "user data", "XMP_"): _METADATA_EDITOR,
    ("container", "uuids", _XMP_UUID): _METADATA_EDITOR,
    ("container", "user data", "Xtra"): "Windows has added properties",
    ("container", "order", "uuid>mdat"): "a box has been inserted before the media data",
    ("container", "order", "moov>mdat"): "its boxes have been moved and their padding dropped",
}


def list_software_marks(signature: Signature) -> list[str]:
    """Describe each mark of general-purpose software, such as FFmpeg."""
    return _list_marks(_CONCLUSIVE, signature, [])


def uses_common_software(signature: Signature) -> bool:
    """Return whether a general-purpose muxer or encoder wrote the file."""
    return bool(list_software_marks(signature)) or _has_trait(signature, *_FFMPEG_BRAND)


def list_foreign_marks(signature: Signature, originals: Iterable[Reference]) -> list[str]:
    """Describe each mark of software or editing that none of `originals` has."""
    return _list_marks(_CONCLUSIVE | _RELATIVE, signature, [r.signature for r in originals])


def has_foreign_timescale(signature: Signature, originals: Iterable[Reference]) -> bool:
    """Return whether no original has this movie timescale. Exports adopt their sample rate."""
    timescale = signature.container.get(_TIMESCALE_ASPECT)
    return all(
        timescale != original.signature.container.get(_TIMESCALE_ASPECT) for original in originals
    )


def _list_marks(
    marks: dict[tuple[Layer, str, str], str], signature: Signature, originals: list[Signature]
) -> list[str]:
    texts = [
        text
        for mark, text in marks.items()
        if _has_trait(signature, *mark)
        and not any(_has_trait(original, *mark) for original in originals)
    ]
    return list(dict.fromkeys(texts))


def _has_trait(signature: Signature, layer: Layer, aspect: str, value: str) -> bool:
    return value in signature.get_traits(layer).get(aspect, ())
