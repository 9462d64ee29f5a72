"""Has the C library give back the memory that a search has freed."""

import platform

# From glibc's malloc.h.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# Above the buffer that asyncio takes for each read.
_LARGE_BYTES = 512 * 1024


def give_back_large_blocks() -> None:
    """For the whole process. By itself, glibc learns to keep blocks as large as any it frees."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)
