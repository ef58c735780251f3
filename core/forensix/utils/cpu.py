"""Thread counts and allocator tuning, so that parallel jobs do not oversubscribe the CPU."""

import ctypes
import os
import sys

# Idle BLAS threads spin. On a busy machine that makes small matrices many times slower.
ONE_BLAS_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def get_thread_count() -> int:
    """Return `FORENSIX_THREADS` if it is set, or else the number of usable cores."""
    value = os.environ.get("FORENSIX_THREADS", "")
    if value.isdecimal() and int(value):
        return int(value)
    return os.process_cpu_count() or 1


def build_thread_environment(threads: int) -> dict[str, str]:
    """Return the environment variables that limit a child process to `threads` threads."""
    variables = ("FORENSIX_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
    return dict.fromkeys(variables, str(threads)) | ONE_BLAS_THREAD


def retain_freed_memory(max_bytes: int = 64 << 20) -> None:
    """Let glibc keep up to `max_bytes` of freed memory, which avoids repeated page faults."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, max_bytes // 4)
        mallopt(_M_TRIM_THRESHOLD, max_bytes)
