"""The files and models that the speed benchmark runs on. The `ffmpeg` program makes them.

The videos are real interviews, looped and enlarged, with simulated sensor noise and real room hum.
"""

import csv
import subprocess
from pathlib import Path

from forensix.training.fitting import train

# Two simulated cameras: a video filter and an audio filter each.
CAMERAS = {
    "grainy": ("noise=c0s=7:c0f=t", "anull"),
    "smooth": ("gblur=sigma=1.5", "lowpass=3000,lowpass=3000"),
}
PHONE_OPTIONS = "-c:v libx264 -preset veryfast -b:v 20M -maxrate 20M -bufsize 20M -g 30 -bf 0"
REFERENCE_SCENES = ("dialogue_1", "dialogue_2", "profile_noise", "two_faces_overlap")
SMALL_SETTINGS = {
    "camera_model.copies": [],
    "camera_model.frames": 4,
    "camera_model.patches_per_frame": 12,
}


class Inputs:
    """Each is made once, and kept in the scratch directory."""

    def __init__(
        self, data: Path, scratch: Path, everyday: Path | None = None, release: Path | None = None
    ) -> None:
        self.data, self.scratch, self.everyday, self.release = data, scratch, everyday, release
        self.hum = data / "enf/mic/spcup_G_practice7.flac"

    def make_minute(self) -> Path:
        return self._loop_file("minute.mp4", self._simulate_camera("ten.mp4", "webcam", 10), 6)

    def make_faceless_minute(self) -> Path:
        """A pan over a camera clip's first frame, with the same encoding and only room hum."""
        pan = "trim=end_frame=1,scale=2560:1440,loop=-1:1,setpts=N/30/TB,crop=1920:1080:2*n:n"
        sources = ("-i", min((self.data / "camera/clips").iterdir()), "-i", self.hum)
        options = ("-map", "0:v:0", "-map", "1:a", "-vf", f"{pan},setsar=1,{CAMERAS['grainy'][0]}")
        rest = ("-r", 30, "-t", 10, "-ar", 48000, "-ac", 2, *PHONE_OPTIONS.split())
        return self._loop_file(
            "faceless.mp4", self._run_ffmpeg("pan.mp4", *sources, *options, *rest), 6
        )

    def make_everyday_directory(self, count: int) -> Path:
        """Half videos, a third audio, and the rest talking faces; one file from each repository."""
        directory = self.scratch / f"{count}-everyday-files"
        directory.mkdir(exist_ok=True)
        for name, share in (("videos", 0.5), ("audio", 0.33), ("faces", 0.17)):
            for path, _ in self._list_everyday_files(name)[: round(share * count)]:
                (directory / path.name).write_bytes(path.read_bytes())
        return directory

    def select_ten_second_clips(self) -> list[Path]:
        """The first two videos and the first two talking faces that last 9 to 11 s."""
        return [
            path
            for name in ("videos", "faces")
            for path in [p for p, seconds in self._list_everyday_files(name) if 9 <= seconds <= 11][
                :2
            ]
        ]

    def make_reference_scene_minute(self) -> Path:
        """The same, of a scene that is among the references."""
        scene = self._simulate_camera("three.mp4", REFERENCE_SCENES[-1], 3)
        return self._loop_file("familiar.mp4", scene, 20)

    def make_looped_clip(self, repeat_count: int) -> Path:
        return self._loop_file(f"short-{repeat_count}.mp4", self.get_short_clip(), repeat_count)

    def make_exported_minute(self) -> Path:
        """As an editor exports it: B-frames, and a key frame every eight seconds."""
        options = "-c:v libx264 -preset veryfast -b:v 8M -sc_threshold 0"
        return self._loop_file(
            "edited.mp4", self._simulate_camera("export.mp4", "webcam", 10, options), 6
        )

    def get_short_clip(self) -> Path:
        return self.data / "dubbing/wild/wav2lip_archive.mp4"

    def make_4k_video(self) -> Path:
        options = "-c:v libx265 -preset ultrafast -b:v 30M -g 30 -x265-params log-level=0"
        return self._loop_file(
            "4k.mp4", self._simulate_camera("4k-2.mp4", "webcam", 2, options, 2160), 10
        )

    def make_long_audio(self, hours: float) -> Path:
        """Stereo AAC at 48 kHz. Each channel has hum, and noise of its own."""
        mix = (
            "[0]aresample=48000,pan=stereo|c0=c0|c1=c0[hum];anoisesrc=a=0.003:seed=1[l];"
            "anoisesrc=a=0.003:seed=2[r];[l][r]amerge[noise];[hum][noise]amix=duration=first"
        )
        options = ("-filter_complex", mix, "-t", 360, "-b:a", "128k", "-aac_coder", "fast")
        six_minutes = self._run_ffmpeg("six-minutes.m4a", "-i", self.hum, *options)
        return self._loop_file(f"{hours}-hours.m4a", six_minutes, round(10 * hours))

    def make_hour_of_hum(self) -> Path:
        return self._run_ffmpeg("hum.flac", "-stream_loop", -1, "-i", self.hum, "-t", 3600)

    def make_directory(self, count: int) -> Path:
        directory = self.scratch / f"{count}-files"
        directory.mkdir(exist_ok=True)
        for number in range(count):
            (directory / f"{number}.mp4").write_bytes(self.get_short_clip().read_bytes())
        return directory

    def make_references(self) -> Path:
        for camera in CAMERAS:
            for scene in REFERENCE_SCENES:
                self._simulate_camera(
                    f"references/{camera}/{scene}/a.mp4", scene, 1.5, camera=camera
                )
        return self.scratch / "references"

    def make_other_camera_clip(self) -> Path:
        return self._simulate_camera("smooth.mp4", "webcam", 2, camera="smooth")

    def train_model(self, plugin: str, method: str) -> Path:
        directory = self.scratch / method
        if not (directory / "card.yaml").exists():
            is_camera = plugin == "camera_model"
            settings = (
                SMALL_SETTINGS
                if is_camera
                else {"provenance.patches": 8, "provenance.extend": False}
            )
            epochs = 3 if is_camera else 1
            train(
                plugin,
                self.make_references(),
                directory,
                method=method,
                epochs=epochs,
                settings=settings,
            )
        return directory

    def _list_everyday_files(self, name: str) -> list[tuple[Path, float]]:
        """Return the path and duration of each repository's first file, in the order of hashes."""
        rows = csv.DictReader((self.data / f"everyday/{name}.csv").read_text().splitlines())
        first_rows = {}
        for row in sorted(rows, key=lambda row: row["blob"]):
            first_rows.setdefault(row["repo"], row)
        return [
            (self.everyday / name / (row["blob"][:12] + row["ext"]), float(row["duration_s"] or 0))
            for row in first_rows.values()
        ]

    def _simulate_camera(
        self, name, scene, seconds, options=PHONE_OPTIONS, lines=1080, camera="grainy"
    ) -> Path:
        video_filter, audio_filter = CAMERAS[camera]
        filters = (
            f"[0:v]fps=30,scale={lines * 16 // 9}:{lines},setsar=1,{video_filter};"
            f"[1]aresample=48000[hum];[0:a]aresample=48000,{audio_filter}[a];[a][hum]amix=duration=first"
        )
        sources = ("-i", self.data / f"dubbing/wild/{scene}.mp4", "-i", self.hum)
        rest = ("-t", seconds, "-ac", 2, *options.split())
        return self._run_ffmpeg(name, *sources, "-filter_complex", filters, *rest)

    def _loop_file(self, name: str, source: Path, repeat_count: int) -> Path:
        return self._run_ffmpeg(name, "-stream_loop", repeat_count - 1, "-i", source, "-c", "copy")

    def _run_ffmpeg(self, name: str, *arguments: object) -> Path:
        path = self.scratch / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = self.scratch / f"partial{path.suffix}"
            command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments), partial]
            subprocess.run(command, check=True)
            partial.rename(path)
        return path
