import shutil

import pytest

from asspace.workspace.files import Files
from preprocess import recordings
from preprocess.harness import preprocess

each_run = pytest.mark.parametrize(
    ("case", "standard"), list(recordings.runs()), ids=lambda value: getattr(value, "name", value)
)


@each_run
def test_tokens_are_clangs(case, standard):
    source = Files().source(str(case))
    result = preprocess(source, standard, macros=recordings.MACROS, include_dirs=recordings.INCLUDE_DIRS)
    recorded = recordings.recording(case, standard).read_text(encoding="utf-8")
    assert [token.value for token in result.tokens] == recorded.splitlines()
    assert result.gaps == []


@pytest.mark.skipif(not shutil.which(recordings.CLANG), reason="needs Clang")
@each_run
def test_recordings_are_current(case, standard):
    assert recordings.ask_clang(case, standard) == recordings.recording(case, standard).read_text(encoding="utf-8")
