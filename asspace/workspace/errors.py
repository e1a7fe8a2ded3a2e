"""The error for a mistake in the user's flags, paths or configuration."""


class UsageError(ValueError):
    """A bad flag, configuration or baseline. The message is one line that names the cause."""


def unknown(kind: str, name: str, known: list[str]) -> str:
    """The message for a name that is not in `known`, which suggests the nearest one."""
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0)[0]
    return f"unknown {kind} '{name}'; the nearest valid one is '{by_lower_case[nearest]}'"
