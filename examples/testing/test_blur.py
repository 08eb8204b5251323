"""Run as: BLUR_LIBRARY=build/libblur.so cudatrace check -- pytest

With WIDTH=2048 in the environment, the second test meets the library's bug.
"""

import ctypes
import os

import pytest

blur = ctypes.CDLL(os.environ["BLUR_LIBRARY"]).blur


def test_narrow_row():
    blur(64)


def test_wide_row():
    blur(int(os.environ.get("WIDTH", 1024)))


@pytest.mark.cudatrace_expect("launch-config")
def test_row_that_is_too_wide():
    blur(4096)
