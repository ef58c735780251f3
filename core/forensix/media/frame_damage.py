"""Tracking which video frames are corrupt."""

import numpy as np

from forensix.dsp.runs import find_runs
from forensix.media.packets import Packets
from forensix.media.timeline import Timeline
from forensix.results import Finding, Role

_SEAM_PACKETS = 2
_EPSILON_SECONDS = 1e-6


class CorruptFrames:
    """The frame indices that no reader gets. An error propagates up to the next key frame."""

    def __init__(self, timeline: Timeline) -> None:
        self._packets = packets = timeline.video_packets
        self._group_ends = np.append(np.flatnonzero(packets.key), len(packets))
        self._is_corrupt = np.zeros(len(packets), bool)
        # A capture can start inside a GOP. After a join, its frames would use wrong references.
        self._lacks_key_frame = np.zeros(len(packets), bool)
        self._is_seam = packets.key.copy()
        if packets.key.any():
            self._lacks_key_frame[: self._group_ends[0]] = True
        joins = [each.start for each in timeline.segments[1:] if each.cause != "edit_list"]
        latest_times = np.fmax.accumulate(np.nan_to_num(packets.time, nan=-np.inf))
        for index in np.searchsorted(latest_times, np.subtract(joins, _EPSILON_SECONDS)):
            if index < len(packets) and not packets.key[index]:
                group = slice(index, self._find_group_end(index))
                self._is_seam[index] = self._lacks_key_frame[group] = self._is_corrupt[group] = True

    def __contains__(self, index: int) -> bool:
        return bool(self._is_corrupt[index])

    def mark_corrupt(self, index: int) -> None:
        self._is_corrupt[index : self._find_group_end(index)] = True

    def mark_flagged(self, index: int) -> None:
        """Record the demuxer's `is_corrupt`, unless it is just before a possible seam.

        Each segment of a transport stream resets its continuity counters, which flags a frame.
        """
        if not self._is_seam[index + 1 : index + 1 + _SEAM_PACKETS].any():
            self.mark_corrupt(index)

    def list_observations(self) -> list[Finding]:
        """Return one observation for each run of frames in the set."""
        return [
            build_frame_observation(self._packets, range(start, stop), kind, text, "unexamined")
            for kind, text, mask in (
                (
                    "no_key_frame",
                    "Frames that lack their key frame were not examined",
                    self._lacks_key_frame,
                ),
                ("damage", "Damaged frames were not examined", ~self._lacks_key_frame),
            )
            for start, stop in find_runs(self._is_corrupt & mask)
        ]

    def _find_group_end(self, index: int) -> int:
        return int(self._group_ends[np.searchsorted(self._group_ends, index, side="right")])


def build_frame_observation(
    packets: Packets, indices: range, kind: str, text: str, role: Role
) -> Finding:
    """Locate an observation by the times of `indices`, or by index if there are no timestamps."""
    times = packets.time[indices.start : indices.stop].round(3)
    if np.isnan(times).any():
        first, last = indices[0], indices[-1]
        location = f"frame {first}" if first == last else f"frames {first} to {last}"
        return Finding(kind, f"{text} ({location}).", role=role)
    end = float(times.max()) if len(indices) > 1 else None
    return Finding(kind, f"{text}.", float(times.min()), end, role)
