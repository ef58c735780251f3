"""Telling inserted silence from a noise gate, discontinuous transmission and packet loss."""

from collections.abc import Sequence

from forensix_splice.analyzers.digital_silence.extraction import Silence
from forensix_splice.features.traces import Trace

_MAX_SILENCES = 2  # a gate closes in every pause
# dBFS. Quieter noise rounds to silence by itself; a louder level is a signal, such as a beep.
_MIN_BACKGROUND_DB, _MAX_BACKGROUND_DB = -75.0, -30.0
_MAX_FADE_DB = 3.0  # a gate fades under the background before it closes
_MIN_CONTEXT_SECONDS = 0.5  # recorders mute the microphone while they start and stop
_MIN_PAUSE_SECONDS = 0.5  # of background noise that no gate removed
_FULL_SECONDS = 0.22  # strength 1; lost packets leave shorter silences
_MAX_STRENGTH = 1.3  # a mute button leaves the same trace


def list_traces(silences: Sequence[Silence]) -> list[Trace]:
    """Return each silence that interrupts continuous background noise, or one remark for many."""
    if len(silences) > _MAX_SILENCES:
        text = (
            f"The audio falls to digital silence {len(silences)} times, as with a noise gate, "
            "discontinuous transmission or packet loss. This is not counted as an edit."
        )
        return [Trace("gated_silence", "Gate", text, silences[0]["start"], silences[-1]["end"])]
    return [_describe_silence(silence) for silence in silences if _is_abrupt_insertion(silence)]


def _is_abrupt_insertion(silence: Silence) -> bool:
    return (
        _MIN_BACKGROUND_DB <= silence["background_db"] <= _MAX_BACKGROUND_DB
        and silence["edge_db"] >= silence["background_db"] - _MAX_FADE_DB
        and silence["context_seconds"] >= _MIN_CONTEXT_SECONDS
        and silence["pause_seconds"] >= _MIN_PAUSE_SECONDS
    )


def _describe_silence(silence: Silence) -> Trace:
    start, end = silence["start"], silence["end"]
    text = (
        f"{end - start:.2f} s of digital silence interrupt a background of "
        f"{silence['background_db']:.0f} dBFS that other pauses keep: consistent with inserted "
        "silence, or with a muted microphone."
    )
    strength = min((end - start) / _FULL_SECONDS, _MAX_STRENGTH)
    return Trace("digital_silence", "Silence", text, start, end, strength)
