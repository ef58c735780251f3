"""One pass over a file that decodes what several readers need, and nothing twice."""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from forensix.errors import MediaError
from forensix.media.audio import AudioBlock, SoundNeed
from forensix.media.audio_breaks import describe_breaks
from forensix.media.audio_decoder import AudioDecoder
from forensix.media.container.file_view import Part
from forensix.media.damage import check_stored_length
from forensix.media.decoding_modes import Mode, needs_filter
from forensix.media.file import Media
from forensix.media.frames import Frame, FrameNeed
from forensix.media.packets import demux_packets
from forensix.media.subscriptions import Needs, Reader, Subscription
from forensix.media.video_decoder import VideoDecoder
from forensix.results import Finding
from forensix.utils import progress

__all__ = ["Needs", "Reader", "decode_streams", "read_audio", "read_media"]

_PROGRESS_INTERVAL_PACKETS = 64


def decode_streams[Key, T](
    media: Media, readers: Mapping[Key, tuple[Needs, Reader[T]]]
) -> tuple[dict[Key, Future[T]], list[Finding]]:
    """Run all `readers` on one decoding pass.

    Returns the value or exception of each, and the observations made while decoding. Readers
    that need the loop filter where approximate readers do without get a second pass.
    """
    exact = {key: each for key, each in readers.items() if needs_filter(media, each[0].frames)}
    others = {key: each for key, each in readers.items() if key not in exact}
    if not (exact and any(n.frames and n.frames.approximate for n, _ in others.values())):
        return _run_pass(media, readers)
    (outcomes, observations), (exact_outcomes, exact_observations) = (
        _run_pass(media, group) for group in (others, exact)
    )
    observations += [each for each in exact_observations if each not in observations]
    return outcomes | exact_outcomes, observations


def _run_pass[Key, T](
    media: Media, readers: Mapping[Key, tuple[Needs, Reader[T]]]
) -> tuple[dict[Key, Future[T]], list[Finding]]:
    subscriptions = {key: Subscription(needs, media) for key, (needs, _) in readers.items()}
    observations: list[Finding] = []
    if any(each.frame_need for each in subscriptions.values()):
        _ = media.headers  # reading them captures FFmpeg's log, which decoder threads write to
    with ThreadPoolExecutor(len(readers) or 1) as executor:
        failure = None
        try:
            outcomes = {
                key: executor.submit(subscriptions[key].run_reader, reader)
                for key, (_, reader) in readers.items()
            }
            observations = _DecodingPass(media, list(subscriptions.values())).run()
        except BaseException as error:
            failure = error
            if not isinstance(error, Exception):
                raise
        finally:
            for subscription in subscriptions.values():
                subscription.close(failure)
    return outcomes, observations


def read_media[T](media: Media, needs: Needs, reader: Reader[T]) -> T:
    """Run one `reader` on `media`, outside an analysis."""
    outcomes, _ = decode_streams(media, {"reader": (needs, reader)})
    return outcomes["reader"].result()


def read_audio(path: str | os.PathLike[str], rate: int | None = None) -> AudioBlock:
    """Return the main audio track as one block at `rate` Hz. A break in it is an error."""
    blocks: list[Any] = read_media(Media(path), Needs(sound=SoundNeed(rate)), list)
    if not blocks:
        raise MediaError("it has no sound")
    for block in blocks[1:]:
        if not block.continues:
            raise MediaError(f"its sound is interrupted at {block.start:.1f} s ({block.after})")
    samples = np.concatenate([block.samples for block in blocks], axis=1)
    return AudioBlock(blocks[0].start, blocks[0].rate, samples, "start")


class _DecodingPass:
    def __init__(self, media: Media, subscriptions: Sequence[Subscription]) -> None:
        self._media, self._subscriptions = media, subscriptions
        self._has_read_error = False
        track_indices = {each.audio_track_index for each in subscriptions}
        self._audio_decoders = {
            track.index: AudioDecoder(track.index, media.timeline)
            for track in media.tracks
            if track.index in track_indices
        }
        self._active: dict[int, VideoDecoder | AudioDecoder] = dict(self._audio_decoders)
        self._video_decoder = None
        if media.video and media.video.decodable and (needs := self._list_frame_needs()):
            self._video_decoder = VideoDecoder(media, needs)
            self._active[media.video.index] = self._video_decoder

    def run(self) -> list[Finding]:
        """Decode until no reader needs more, and return the observations."""
        if not self._active:
            return []
        media = self._media
        parts = media.parts[: media.timeline.part_count]
        byte_count = parts[-1].offset + parts[-1].size
        with (
            progress.start_task(f"Decoding {media.path.name}", byte_count) as report_position,
            media.open() as first_container,
        ):
            for part in parts:
                with ExitStack() as resources:
                    container = first_container
                    if part is not parts[0]:
                        container = resources.enter_context(media.open(part))
                    self._start_part(part, container, resources)
                    for position in self._decode_part(container):
                        report_position(part.offset + position)
                if not self._active:
                    break
            for index, decoder in list(self._active.items()):
                self._deliver_items(index, decoder.flush())
            return self._list_observations(first_container)

    def _start_part(self, part: Part, container: InputContainer, resources: ExitStack) -> None:
        media, unused_containers = self._media, [container]

        def open_video_codec(mode: Mode) -> av.VideoCodecContext:
            # A container has one codec context for each stream.
            if mode == Mode.HARDWARE or not unused_containers:
                opener = media.open(part, use_hardware=mode == Mode.HARDWARE)
                unused_containers.append(resources.enter_context(opener))
            codec = media.video and unused_containers.pop().streams[media.video.index].codec_context
            assert isinstance(codec, av.VideoCodecContext)
            codec.options = {"max_pixels": str(media.max_pixels)}
            return codec

        for index, decoder in self._active.items():
            if isinstance(decoder, VideoDecoder):
                decoder.start_part(open_video_codec)
            else:
                stream = container.streams[index]
                assert isinstance(stream, av.AudioStream)
                decoder.start_part(stream)

    def _decode_part(self, container: InputContainer) -> Iterable[int]:
        """Decode the packets of `container`, yielding a byte position at intervals."""
        streams = [container.streams[index] for index in self._active]
        for count, packet in enumerate(demux_packets(container, streams, self._note_read_error)):
            if decoder := self._active.get(index := packet.stream_index):
                self._deliver_items(index, decoder.push(packet))
                if isinstance(decoder, VideoDecoder) and decoder.is_finished:
                    self._deliver_items(index, self._active.pop(index).flush())
            if not self._active:
                return
            if count % _PROGRESS_INTERVAL_PACKETS == 0 and packet.pos:
                yield packet.pos
        for index, decoder in list(self._active.items()):
            remaining = decoder.flush() if isinstance(decoder, VideoDecoder) else decoder.push(None)
            self._deliver_items(index, remaining)

    def _deliver_items(self, track_index: int, items: Iterable[Frame | AudioBlock]) -> None:
        for item in items:
            if not all(each.is_open for each in self._subscriptions):
                self._remove_finished_readers()
            for subscription in self._subscriptions:
                subscription.put_item(track_index, item)

    def _remove_finished_readers(self) -> None:
        self._subscriptions = [each for each in self._subscriptions if each.is_open]
        track_indices = {each.audio_track_index for each in self._subscriptions}
        for index, decoder in list(self._active.items()):
            if isinstance(decoder, VideoDecoder):
                decoder.set_needs(self._list_frame_needs())
            elif index not in track_indices:
                del self._active[index]

    def _list_frame_needs(self) -> list[FrameNeed]:
        return [each.frame_need for each in self._subscriptions if each.frame_need]

    def _note_read_error(self) -> None:
        self._has_read_error = True

    def _list_observations(self, container: InputContainer) -> list[Finding]:
        media = self._media
        observations = self._video_decoder.list_observations() if self._video_decoder else []
        names_tracks = sum(track.kind == "audio" for track in media.tracks) > 1
        ends = {}
        for index, decoder in self._audio_decoders.items():
            subject = f"Audio track {index}" if names_tracks else "The audio"
            observations += describe_breaks(decoder.breaks, subject)
            if index in self._active:
                ends[index] = decoder.end
        if media.video and (end := media.packets.end) is not None:
            ends[media.video.index] = end
        if observation := check_stored_length(media, container, ends, self._has_read_error):
            observations.append(observation)
        return observations
