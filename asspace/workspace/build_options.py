"""What host code says about how it builds its kernels."""

import re


def standard_in(text: str) -> str | None:
    """The latest version of OpenCL C that a host file names in build options, as a key of `STANDARDS`."""
    versions = re.findall(r"-cl-std=CL(1\.[012]|[23]\.0)", text)
    return f"CL{max(versions)}" if versions else None
