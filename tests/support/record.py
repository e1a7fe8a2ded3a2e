"""Records what Clang 22 says of every case. With `--check`, fails if a recording is out of date instead."""

import sys
from concurrent.futures import ThreadPoolExecutor

import clang

if __name__ == "__main__":
    with ThreadPoolExecutor() as pool:
        fresh = dict(zip(map(clang.recording_of, clang.cases()), pool.map(clang.record, clang.cases()), strict=True))
    stale = [path for path, text in fresh.items() if not path.exists() or path.read_text() != text]
    if "--check" in sys.argv and stale:
        sys.exit(f"Out of date: {', '.join(path.name for path in stale)}")
    for path in stale:
        path.write_text(fresh[path])
    print(f"{len(fresh)} recordings, {len(stale)} rewritten")
