"""A linter for address spaces and races in OpenCL, SYCL, CUDA, HIP and Metal kernels.

The names in `__all__` are the public API, and everything else is private. They are imported on first use, since
the command line passes through here too.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asspace.api import Diagnostic, Report, UsageError, check_paths, check_source

__version__ = "0.3.0"
__all__ = ["Diagnostic", "Report", "UsageError", "check_paths", "check_source"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'asspace' has no attribute '{name}'")
        from asspace import api

        return getattr(api, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
