import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import asspace
from asspace.cache import codec, disk
from asspace.driver import unit
from asspace.driver.workers import Checker, Job
from asspace.model.diagnostics import DiagnosticNote, Span
from asspace.model.units import Options
from asspace.preprocess.preprocessor import Preprocessor

HEADER = "#define OWN 1\ntypedef AS int *pointer;\nvoid set(global int *g, pointer p) { COPY(g, p); }\n"
KERNEL = (
    '#define AS {}\n#define COPY(a, b) a = b\n#include "h.h"\nkernel void {}(global int *g) {{ set(g, g + OWN); }}\n'
)


@pytest.fixture
def job(tmp_path):
    (tmp_path / "h.h").write_text(HEADER)

    def write(name, space="global", front=""):
        (tmp_path / f"{name}.cl").write_text(front + KERNEL.format(space, name))
        return Job(str(tmp_path / f"{name}.cl"), Options("CL1.2"))

    return write


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that the preprocessor really reads."""
    names, read = [], Preprocessor.read
    monkeypatch.setattr(Preprocessor, "read", lambda self, text: (names.append(Path(text.file).name), read(self, text)))
    return names


def run(*jobs, cache=True, processes=1):
    results = dict(Checker(cache, processes).check(jobs))
    return [results[job] for job in jobs]


def records():
    return [path for path in Path(disk.folder()).rglob("*") if path.is_file()]


def test_a_header_is_read_once_for_each_meaning(job, reads):
    run(job("a"), job("b", front="#define OTHER\nconstant int n = 1;\n"), job("c", "local"), cache=False)
    assert reads == ["a.cl", "h.h", "b.cl", "c.cl", "h.h"]
    assert not os.path.exists(disk.folder())


def test_the_next_run_reads_only_what_changed(job, reads):
    first = run(job("a"), job("b"))
    reads.clear()
    assert run(job("a"), job("b")) == first
    assert reads == []
    run(job("a"), job("b", front="\n"))
    assert reads == ["b.cl"]


def test_a_note_follows_a_macro_that_moved(job):
    for front in ("", "\n\n"):
        moved = job("a", "local", front)
        note = run(moved)[0].diagnostics[0].notes[0]
        assert Path(moved.file).read_text()[note.span.start - 2 : note.span.end] == "a ="


def test_an_edit_of_the_same_size_and_time_is_seen(job, tmp_path):
    header = tmp_path / "h.h"
    header.write_text(HEADER.replace("AS", "global"))
    status = header.stat()
    assert not run(job("a"))[0].diagnostics
    header.write_text(HEADER.replace("AS", "local "))
    os.utime(header, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run(job("a"))[0].diagnostics


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-9], lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:], None],
    ids=["empty", "cut", "flipped", "swapped"],
)
def test_a_damaged_cache_gives_the_right_answer_and_heals(job, reads, damage):
    jobs = job("a"), job("b", "local")
    right = run(*jobs)
    contents = [path.read_bytes() for path in records()]
    for index, path in enumerate(records()):
        path.write_bytes(damage(contents[index]) if damage else contents[index - 1])
    assert run(*jobs) == right
    reads.clear()
    run(job("c"))
    assert reads == ["c.cl"]


def test_a_cache_that_cannot_be_written_is_done_without(job, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "h.h"))
    assert run(job("a", "local")) == run(job("a", "local"), cache=False)


def test_writers_of_one_record_never_show_a_reader_a_mixture():
    def write_and_read(letter):
        store = disk.Disk()
        return [store.write("key", letter * 50_000) or len(set(store.read("key"))) for _ in range(20)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_read, "abcd")) == [[1] * 20] * 4
    assert len(records()) == 1


def test_the_cache_is_bounded_and_keeps_what_is_used(monkeypatch):
    monkeypatch.setattr(disk, "SHARDS", 1)
    monkeypatch.setattr(disk, "SHARD_BYTES", 100_000)
    store = disk.Disk()
    store.write("used", 1)
    for number in range(40):
        for path in records():
            os.utime(path, (path.stat().st_mtime - 1,) * 2)
        assert store.read("used") == 1
        store.write(str(number), os.urandom(20_000).hex())
    assert 50_000 < sum(path.stat().st_size for path in records()) <= 100_000


def test_another_version_does_not_read_the_records(monkeypatch):
    disk.Disk().write("key", 1)
    monkeypatch.setattr(disk, "_build", lambda: "other")
    assert disk.Disk().read("key") is None


def test_an_installation_is_known_by_its_hashes(tmp_path, monkeypatch):
    monkeypatch.setattr(asspace, "__path__", [str(tmp_path / "asspace")])
    record = tmp_path / f"asspace-{asspace.__version__}.dist-info" / "RECORD"
    record.parent.mkdir()

    def build(script, module):
        record.write_text(f"../bin/asspace,sha256={script},1\nasspace/__init__.py,sha256={module},1\n")
        return disk._build.__wrapped__()

    assert build("a", "b") == build("c", "b") != build("a", "d")


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker has the patch")
def test_a_worker_that_dies_costs_one_file(job, monkeypatch):
    check = unit.check_unit
    monkeypatch.setattr(
        unit, "check_unit", lambda source, *rest: os._exit(1) if "void b(" in source.text else check(source, *rest)
    )
    results = run(*(job(name, "local") for name in "abcde"), processes=2)
    assert [bool(result.diagnostics) for result in results] == [True, False, True, True, True]
    assert ["died" in result.fault for result in results] == [False, True, False, False, False]


_scalars = st.none() | st.integers() | st.text(st.characters(exclude_categories=()), max_size=1)
_values = st.recursive(
    _scalars,
    lambda inner: (
        st.lists(inner).map(tuple)
        | st.frozensets(inner)
        | st.builds(DiagnosticNote, inner, inner)
        | st.builds(Span, inner, inner, inner)
    ),
)


@given(_values)
def test_values_come_back_with_their_types(value):
    back = codec.decode(codec.encode(value))
    assert (back, type(back)) == (value, type(value))


def test_a_shared_value_is_stored_once():
    value = ()
    for _ in range(100):
        value = value, value
    assert len(codec.encode(value)) < 2_000


def test_only_plain_data_is_stored():
    with pytest.raises(TypeError, match="not plain data"):
        codec.encode((Path(),))


def test_neighbours_share_the_record_of_their_headers_and_survive_its_loss(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "h.h").write_text(HEADER)
    for name in ("one", "two"):
        (tmp_path / f"{name}.cl").write_text(KERNEL.format("local", name))
    jobs = [Job(str(tmp_path / f"{name}.cl"), Options()) for name in ("one", "two")]
    keys, write = [], disk.Disk.write
    monkeypatch.setattr(disk.Disk, "write", lambda self, key, *rest: keys.append(key) or write(self, key, *rest))
    results = dict(Checker(True, 1).check(jobs))
    (shared,) = [key for key in keys if key.startswith("headers ")]
    os.remove(disk.Disk()._path(shared, 0))
    assert dict(Checker(True, 1).check(jobs)) == results
    keys.clear()
    assert (dict(Checker(True, 1).check(jobs)), keys) == (results, [])
