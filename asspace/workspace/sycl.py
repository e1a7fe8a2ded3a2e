"""Tells SYCL from other C++ by a text search."""

import re

_SYCL = r"""(?x) \bsycl\s*::\s*\w
    | \bnamespace\s+(?:\w+\s*=\s*)?(?:::)?(?:cl::)?sycl\s*;
    | \#\s*include\s*[<"](?:\w+/)*sycl\.hpp[>"]
    | (?:\(\(\s*|\bclang::)(?:opencl|sycl)_(?:global|local|private)"""


def mentions_sycl(text: str) -> bool:
    return ("sycl" in text or "opencl_" in text) and re.search(_SYCL, text) is not None
