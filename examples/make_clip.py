"""Write an example video: simulated 50 Hz hum, with a piece cut out at 12.4 s."""

import sys
from pathlib import Path

from forensix.testing import cut, mains_hum, moving_pattern, write_media

RATE, FPS = 16_000, 10


def main(path: Path) -> None:
    sound = cut(mains_hum(32, RATE), RATE, start=12.4, end=14.404)
    frames = moving_pattern(round(len(sound) / RATE * FPS), 320, 240)
    write_media(path, sound=sound, rate=RATE, frames=frames, fps=FPS)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "clip.mp4"))
