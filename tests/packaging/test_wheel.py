"""The wheel holds every module and data file, with rules/ inside the package."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_is_complete_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for folder in ("asspace", "rules"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    files = [path.relative_to(source).as_posix() for path in source.glob("*/**/*.*")]
    expected = {f"asspace/{file.removeprefix('asspace/')}" for file in files}

    build = f"from setuptools import build_meta; build_meta.build_wheel({str(tmp_path)!r})"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(tmp_path / "site")

    command = [sys.executable, "-m", "asspace", "check", "--no-cache", str(ROOT / "samples" / "blur_faulty.cl")]
    done = subprocess.run(command, cwd=tmp_path / "site", capture_output=True, text=True)
    assert (done.returncode, "[pointer-cast]" in done.stdout) == (1, True)
