"""Reducing one pass over frames and audio to face tracks and speech features."""

import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from forensix.context import Context
from forensix.errors import NotApplicableError
from forensix.media import AudioBlock, Frame, FrameNeed, Media, Needs, SoundNeed
from forensix.utils.arrays import FloatArray
from forensix_dubbing.analyzers.lip_synthesis.extraction import MouthSampler
from forensix_dubbing.analyzers.lip_synthesis.inference import load_probe
from forensix_dubbing.analyzers.synchrony.matching import Matcher
from forensix_dubbing.analyzers.synchrony.model import get_lip_encoding, load_matcher
from forensix_dubbing.features import pretrained, screening
from forensix_dubbing.features.faces.lip_encoding import LIP_ENCODERS
from forensix_dubbing.features.faces.lips import FaceTrack, LipMeter
from forensix_dubbing.features.faces.networks import FaceDetector, FaceMesh
from forensix_dubbing.features.faces.tracking import FaceTracker, TrackedFrame
from forensix_dubbing.features.recording import Recording, describe_recording
from forensix_dubbing.features.speech.activity import load_activity_detector
from forensix_dubbing.features.speech.chunks import AudioChunk, AudioChunker, SpeechChunk
from forensix_dubbing.features.speech.encoding import encode_speech
from forensix_dubbing.features.speech.spectra import SAMPLE_RATE_HZ
from forensix_dubbing.features.time_series import STEP_RATE_HZ
from forensix_dubbing.methods import get_method
from forensix_dubbing.settings import DubbingSettings

MAX_FRAME_RATE_HZ = 31
_MAX_PENDING_CHUNKS = 12  # of audio that waits for its video frames, which may have been skipped


def get_needs(media: Media, context: Context[DubbingSettings]) -> Needs:
    """Request the audio, and the frames that may show a speaking face."""
    directory = context.settings.pretrained
    numbers = media.packets.presentation_order
    if context.model:  # training also uses silent originals of regenerated clips
        speech_spans = screening.find_speech_spans(media, directory)
        if not speech_spans:
            details = describe_recording(Recording(faces=[], speech=[], cuts=[], mouths=[]))
            raise NotApplicableError("No speech was found.", **details)
        numbers = screening.screen_frames(media, speech_spans, directory)
    else:
        _check_training_downloads(context)
    numbers = screening.thin_frames(media, numbers, MAX_FRAME_RATE_HZ)
    # Lip patches are reduced far below the scale of block edges; the probe reads fine texture.
    frames = FrameNeed(numbers.tolist(), approximate=not _samples_mouths(context))
    return Needs(frames, SoundNeed(SAMPLE_RATE_HZ, tracks="best"))


def extract_features(
    media: Media, decoded: Iterator[Frame | AudioBlock], context: Context[DubbingSettings]
) -> Recording:
    """With a model, features are projected as they are computed, so a long file fits in memory."""
    directory, encoding = context.settings.pretrained, get_method(context.method).speech_encoding
    matcher = load_matcher(context.model) if context.model else None

    def encode_voice(samples: FloatArray) -> FloatArray:
        voice = encode_speech(samples, encoding, directory, context.device)
        return matcher.project_voice(voice) if matcher else voice

    sampler = None
    if _samples_mouths(context):
        sampler = MouthSampler(media.packets.end or 0, directory, context.device)
    faces, chunker = FaceFeatureExtractor(media, context, matcher, sampler), AudioChunker()
    detector = load_activity_detector(directory)
    pending: deque[AudioChunk] = deque()
    speech: list[Future[SpeechChunk]] = []
    with ThreadPoolExecutor(1) as executor:

        def submit_chunk(chunk: AudioChunk, may_precede_face: bool = False) -> None:
            has_face = may_precede_face or faces.has_face(chunk.start_step, chunk.stop_step)
            if speech:
                speech[-1].result()  # bounds the queue
            encode = encode_voice if has_face else None
            speech.append(executor.submit(chunk.extract_speech, detector, encode))

        for item in decoded:
            if isinstance(item, AudioBlock):
                pending.extend(chunker.push_block(item))
            else:
                faces.process_frame(item)
            while pending and pending[0].stop_step < faces.time * STEP_RATE_HZ:
                submit_chunk(pending.popleft())
            while len(pending) > _MAX_PENDING_CHUNKS:
                submit_chunk(pending.popleft(), may_precede_face=True)
        faces.flush_frames()
        for chunk in [*pending, *chunker.flush_buffer()]:
            submit_chunk(chunk)
    chunks = [future.result() for future in speech]
    mouths = sampler.finish_samples() if sampler else []
    return Recording(faces=faces.finish_tracks(), speech=chunks, cuts=faces.cuts, mouths=mouths)


class FaceFeatureExtractor:
    def __init__(
        self,
        media: Media,
        context: Context[DubbingSettings],
        matcher: Matcher | None,
        sampler: MouthSampler | None,
    ) -> None:
        directory, self._encoder = (
            context.settings.pretrained,
            LIP_ENCODERS[get_lip_encoding(context)],
        )
        self._tracker = FaceTracker(
            FaceDetector(pretrained.FACE_DETECTOR.find(directory)),
            FaceMesh(pretrained.FACE_MESH.find(directory)),
            self._encoder.anchor_interval_seconds,
        )
        self._joins, self._matcher, self._sampler = media.timeline.joins, matcher, sampler
        self._meters: dict[int, LipMeter] = {}
        self._tracks: list[FaceTrack] = []
        self._seconds_with_face: set[int] = set()
        self.cuts = self._tracker.cuts
        self.time = -math.inf

    def process_frame(self, frame: Frame) -> None:
        if not frame.time > self.time:
            return
        is_join = any(self.time < join <= frame.time for join in self._joins)
        self.time = frame.time
        for tracked in self._tracker.push_frame(frame.time, frame.display_yuv(), is_join):
            self._measure_faces(tracked)

    def has_face(self, start_step: int, stop_step: int) -> bool:
        seconds = range(int(start_step / STEP_RATE_HZ), int(stop_step / STEP_RATE_HZ) + 1)
        return not self._seconds_with_face.isdisjoint(seconds)

    def finish_tracks(self) -> list[FaceTrack]:
        self._close_tracks()
        return sorted(self._tracks, key=lambda track: track["start_step"])

    def flush_frames(self) -> None:
        for tracked in self._tracker.flush_frames():
            self._measure_faces(tracked)

    def _measure_faces(self, frame: TrackedFrame) -> None:
        if self._sampler:
            self._sampler.observe_frame(frame)
        meters = {}
        for track_id, landmarks in frame.faces.items():
            meter = self._meters.pop(track_id, None)
            meters[track_id] = meter or LipMeter(self._encoder, frame.planes, landmarks)
            meters[track_id].measure_frame(frame, landmarks)
            self._seconds_with_face.add(int(frame.time))
        self._close_tracks()
        self._meters = meters

    def _close_tracks(self) -> None:
        for track in filter(None, map(LipMeter.build_track, self._meters.values())):
            if self._matcher:
                track["lips"] = self._matcher.project_lips(track["lips"])
            self._tracks.append(track)
        self._meters = {}


def _check_training_downloads(context: Context[DubbingSettings]) -> None:
    """Fail before any decoding. An analysis verifies each network only when a file needs it."""
    uses_whisper = get_method(context.method).speech_encoding == "whisper"
    for download in pretrained.DOWNLOADS:
        if uses_whisper or download != pretrained.WHISPER:
            download.find(context.settings.pretrained)


def _samples_mouths(context: Context[DubbingSettings]) -> bool:
    return context.model is None or load_probe(context.model) is not None
