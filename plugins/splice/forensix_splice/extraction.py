"""One pass over the decoded audio and video, which feeds every analyzer."""

from collections.abc import Iterator

from forensix.context import Context
from forensix.errors import NotApplicableError
from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, SoundNeed
from forensix_splice.analyzers import AudioFeatures, Features
from forensix_splice.analyzers.codec_frames.extraction import (
    CodecFrameExtractor,
    CodecFrameFeatures,
    choose_stride,
    read_own_grid,
)
from forensix_splice.analyzers.copy_move.extraction import CopyMoveExtractor
from forensix_splice.analyzers.digital_silence.extraction import SilenceExtractor
from forensix_splice.analyzers.joins.extraction import list_joins
from forensix_splice.analyzers.video_frames.extraction import (
    VideoExtractor,
    read_pictures,
)
from forensix_splice.analyzers.video_frames.inference import list_frame_numbers
from forensix_splice.settings import SpliceSettings


def get_needs(media: Media, settings: SpliceSettings) -> Needs:
    """Request the audio at its own rate, and every video frame."""
    has_video = media.video and media.video.decodable and not media.is_still
    needs = Needs(
        frames=FrameNeed(approximate=True) if has_video and settings.video else None,
        sound=SoundNeed() if media.audio and settings.audio else None,
    )
    if needs == Needs():
        excluded = " that the settings include" * (not (settings.audio and settings.video))
        raise NotApplicableError(f"The file has no decodable audio or video{excluded}.")
    return needs


def extract_features(
    media: Media, decoded: Iterator[Frame | AudioBlock], context: Context[SpliceSettings]
) -> Features:
    audio, video = _AudioExtractor(media, context), VideoExtractor(media)
    for item in decoded:
        if isinstance(item, AudioBlock):
            audio.push_block(item)
        else:
            video.push_frame(item)
    video_features = video.build_features()
    if video_features:
        video_features["pictures"] = read_pictures(media, list_frame_numbers(video_features))
    return Features(
        audio=audio.build_features(), video=video_features, joins=list_joins(media.timeline)
    )


class _AudioExtractor:
    """Restarts the audio analyzers at every break, so that none compares across it."""

    def __init__(self, media: Media, context: Context[SpliceSettings]) -> None:
        self._media = media
        self._sum_harmonics = context.kernel("phase_harmonics")
        self._find_peaks = context.kernel("band_peaks")
        self._extractors: list[CodecFrameExtractor | CopyMoveExtractor | SilenceExtractor] = []
        self._features = AudioFeatures(
            codec=media.audio.codec if media.audio else None,
            seconds=0.0,
            codec_frames=CodecFrameFeatures(segments=[], shifts=[], unmasked_codec=None),
            repeats=[],
            silences=[],
        )

    def push_block(self, block: AudioBlock) -> None:
        if not block.continues:
            self._finish_run()
            self._start_run(block)
        self._features["seconds"] += block.end - block.start
        for extractor in self._extractors:
            extractor.push_block(block)

    def build_features(self) -> AudioFeatures | None:
        self._finish_run()
        return self._features if self._extractors else None

    def _start_run(self, first: AudioBlock) -> None:
        features, stride = self._features, choose_stride(self._media.duration)
        own_grid = read_own_grid(self._media, first)
        if own_grid is None or first.after == "join":
            features["codec_frames"]["unmasked_codec"] = features["codec"]
        self._extractors = [
            CodecFrameExtractor(
                first, features["codec_frames"], own_grid, stride, self._sum_harmonics
            ),
            CopyMoveExtractor(first, features["repeats"], self._find_peaks),
            SilenceExtractor(first, features["silences"]),
        ]

    def _finish_run(self) -> None:
        for extractor in self._extractors:
            extractor.finish_run()
