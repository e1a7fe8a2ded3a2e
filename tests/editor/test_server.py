import sys

import pytest

from editor.client import Client

FAULTY = "kernel void k(global int *a) {\n  int *p = a;\n  *p = 1;\n}\n"
CORRECT = FAULTY.replace("int *p", "global int *p")
THROUGH_HEADER = '#include "space.h"\nkernel void k(global int *a) {\n  SPACE int *p = a;\n}\n'
HEADER = "void clear(global int *a) {\n  int *p = a;\n}\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One server for all the tests, as it is one for all of an editor's files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        with Client(tmp_path_factory.mktemp("workspace")) as client:
            yield client


@pytest.fixture
def client(server):
    yield server
    for path in list(server.versions):
        server.close(path)


def start(place):
    return place["range"]["start"]["line"], place["range"]["start"]["character"]


def summary(diagnostics):
    return [(diagnostic.get("code"), *start(diagnostic)) for diagnostic in diagnostics]


def test_shows_and_clears_an_error_in_a_buffer_that_was_never_saved(client, tmp_path):
    path = tmp_path / "a kérnel.cl"
    (diagnostic,) = client.edit(path, FAULTY)
    assert diagnostic["range"] == {"start": {"line": 1, "character": 7}, "end": {"line": 1, "character": 8}}
    assert (diagnostic["source"], diagnostic["code"], diagnostic["severity"]) == ("asspace", "pointer-conversion", 1)
    assert diagnostic["message"].startswith("initializing '__private int *__private' with an expression of type")
    assert client.edit(path, CORRECT) == []
    assert not path.exists()


def test_a_metal_file(client, tmp_path):
    text = "kernel void k(device int *a) {\n  thread int *p = a;\n}\n"
    assert summary(client.edit(tmp_path / "k.metal", text)) == [("pointer-conversion", 1, 14)]


def test_a_burst_of_keystrokes_ends_on_the_last_text(client, tmp_path):
    for length in range(len(FAULTY)):
        client.type(tmp_path / "k.cl", FAULTY[:length])
    assert summary(client.edit(tmp_path / "k.cl", FAULTY)) == [("pointer-conversion", 1, 7)]


def test_closing_clears(client, tmp_path):
    assert client.edit(tmp_path / "k.cl", FAULTY)
    client.close(tmp_path / "k.cl")
    assert client.wait_for(tmp_path / "k.cl", lambda found: not found) == []


@pytest.mark.parametrize(("encoding", "width"), [("utf-16", 3), ("utf-8", 6), ("utf-32", 2)])
def test_columns_are_in_the_unit_of_the_client(tmp_path, encoding, width):
    text = "// \f \u2028\r\n" + FAULTY.replace("  int *p", "/*é😀*/int *p").replace("\n", "\r\n")
    with Client(tmp_path, [encoding]) as client:
        assert client.capabilities["positionEncoding"] == encoding
        assert summary(client.edit(tmp_path / "k.cl", text)) == [("pointer-conversion", 2, 9 + width)]
        assert "*__private p" in client.hover(tmp_path / "k.cl", 2, 9 + width)
        client.request("shutdown")
        client.notify("exit")
        assert client.process.wait(timeout=60) == 0


def test_notes_are_related_locations(client, tmp_path):
    (tmp_path / "set.h").write_bytes(b"\xef\xbb\xbf#define SET(to, from) to = from\n")
    text = '#include "set.h"\nkernel void k(global int *a, local int *b) { SET(a, b); }\n'
    (diagnostic,) = client.edit(tmp_path / "k.cl", text)
    (note,) = (note for note in diagnostic["relatedInformation"] if note["message"] == "expanded from macro 'SET'")
    assert (note["location"]["uri"], *start(note["location"])) == ((tmp_path / "set.h").as_uri(), 0, 25)


def test_quick_fix_for_the_text_just_typed(client, tmp_path):
    path = tmp_path / "k.cl"
    client.edit(path, CORRECT)
    client.type(path, "\n" + FAULTY)
    (action,) = client.actions(path, 2)
    (edit,) = action["edit"]["changes"][path.as_uri()]
    assert (action["kind"], start(edit), edit["newText"]) == ("quickfix", (2, 2), "global ")
    assert client.actions(path, 0) == []


def test_the_preferred_fix_has_the_edits_that_follow_from_it(client, tmp_path):
    path = tmp_path / "k.cl"
    client.type(path, "kernel void k(global int *g) {\n  int *p = g;\n  int *q = p;\n  int *other = g;\n}\n")
    (action,) = client.actions(path, 1)
    assert (action["title"], action["isPreferred"]) == ("Add 'global'", True)
    assert [start(edit) for edit in action["edit"]["changes"][path.as_uri()]] == [(1, 2), (2, 2)]
    (action,) = client.actions(path, 1, triggerKind=2)
    assert (action["title"], action["isPreferred"]) == ("Add 'global' (not verified)", False)


def test_a_fix_that_would_be_declined_is_offered_with_the_reason(client, tmp_path):
    (tmp_path / "util.h").write_text("int get(int *p) { return *p; }\n")
    text = '#include "util.h"\nkernel void k(global int *g) { int x; get(%s); }\n'
    client.type(tmp_path / "a.cl", text % "g")
    (action,) = client.actions(tmp_path / "a.cl", 1)
    assert action["isPreferred"]
    (tmp_path / "b.cl").write_text(text % "&x")
    (action,) = client.actions(tmp_path / "a.cl", 1)
    assert not action["isPreferred"]
    assert "not applied by --fix: it would leave or cause a finding in" in action["title"]
    assert list(action["edit"]["changes"]) == [(tmp_path / "util.h").as_uri()]


def test_assumed_macros_are_on_the_first_line_of_a_finding(client, tmp_path):
    text = "kernel void k(global int *g, local int *l) {\n#if STAGE > 2\n  g = l;\n#endif\n}\n"
    (found,) = client.edit(tmp_path / "k.cl", text)
    assert found["message"].splitlines()[0].endswith("(assuming -DSTAGE=3)")


def test_hover_shows_the_type_and_where_the_pointer_really_points(client, tmp_path):
    (tmp_path / "asspace.toml").write_text('std = ["CL2.0"]')
    assert client.edit(tmp_path / "k.cl", FAULTY) == []
    declaration, provenance = client.hover(tmp_path / "k.cl", 2, 3).split("\n\n")
    assert declaration == "```c\n__generic int *__private p\n```"
    assert "global" in provenance
    assert client.hover(tmp_path / "k.cl", 3, 0) is None
    assert client.hover(tmp_path / "k.cl", 99, 99) is None


def test_a_kernel_in_a_python_string(client, tmp_path):
    path = tmp_path / "host.py"
    assert summary(client.edit(path, f'import pyopencl\nsrc = """{FAULTY}"""\n')) == [("pointer-conversion", 2, 7)]
    assert "__global int *__private a" in client.hover(path, 2, 11)
    assert client.edit(path, "import pyopencl\n") == []


def test_unchecked_code_is_a_hint_until_the_header_appears(client, tmp_path):
    (hint,) = client.edit(tmp_path / "k.cl", THROUGH_HEADER)
    assert hint["severity"] == 4 and hint["message"].startswith("not checked") and "space.h" in hint["message"]
    (tmp_path / "space.h").write_text("#define SPACE global\n")
    assert client.wait_for(tmp_path / "k.cl", lambda found: not found) == []


def test_a_header_that_changes_on_disk(client, tmp_path):
    (tmp_path / "space.h").write_text("#define SPACE global\n")
    assert client.edit(tmp_path / "k.cl", THROUGH_HEADER) == []
    (tmp_path / "space.h").write_text("#define SPACE local\n")
    assert summary(client.wait_for(tmp_path / "k.cl", bool)) == [("pointer-conversion", 2, 13)]


def test_an_unsaved_header_counts_until_it_is_closed(client, tmp_path):
    (tmp_path / "space.h").write_text("#define SPACE global\n")
    assert client.edit(tmp_path / "k.cl", THROUGH_HEADER) == []
    client.edit(tmp_path / "space.h", "#define SPACE local\n")
    assert summary(client.wait_for(tmp_path / "k.cl", bool)) == [("pointer-conversion", 2, 13)]
    client.close(tmp_path / "space.h")
    assert client.wait_for(tmp_path / "k.cl", lambda found: not found) == []


def test_a_finding_in_a_header_shows_there_once_and_at_the_include(client, tmp_path):
    (tmp_path / "clear.h").write_text(HEADER)
    for name in ("a.cl", "b.cl"):
        (at_include,) = client.edit(tmp_path / name, f'\n#include "clear.h"\n{CORRECT}')
        assert at_include["message"].startswith("in clear.h:2: initializing") and start(at_include)[0] == 1
    assert summary(client.edit(tmp_path / "clear.h", "\n" + HEADER)) == [("pointer-conversion", 2, 7)]
    assert client.edit(tmp_path / "clear.h", "") == []
    assert client.wait_for(tmp_path / "a.cl", lambda found: not found) == []


def test_configuration_that_appears_breaks_and_goes(client, tmp_path):
    path, configuration = tmp_path / "k.cl", tmp_path / "asspace.toml"
    assert client.edit(path, FAULTY)
    configuration.write_text('std = ["CL2.0"]')
    assert client.wait_for(path, lambda found: not found) == []
    configuration.write_text('sdt = ["CL2.0", "CL3.0"]')
    (error,) = client.wait_for(path, bool)
    assert "asspace.toml" in error["message"] and "sdt" in error["message"]
    assert client.hover(path, 1, 7) is None
    configuration.unlink()
    assert summary(client.wait_for(path, lambda found: found != [error])) == [("pointer-conversion", 1, 7)]


def test_a_suppression_comment(client, tmp_path):
    assert client.edit(tmp_path / "k.cl", FAULTY.replace("a;", "a;  // asspace: ignore[pointer-conversion]")) == []


def test_a_host_that_appears_or_changes_on_disk(tmp_path):
    (tmp_path / "src").mkdir()
    with Client(tmp_path) as client:
        assert client.edit(tmp_path / "k.cl", FAULTY)
        (tmp_path / "src/host.c").write_text('const char *options = "-cl-std=CL2.0";\n')
        assert client.wait_for(tmp_path / "k.cl", lambda found: not found) == []
        client.edit(tmp_path / "src/host.c", "int nothing;\n", "c")
        assert client.wait_for(tmp_path / "k.cl", bool)
        client.edit(tmp_path / "src/host.c", 'const char *options = "-cl-std=CL3.0";\n', "c")
        assert client.wait_for(tmp_path / "k.cl", lambda found: not found) == []


def test_a_slow_check_is_completed_after_its_preview(tmp_path):
    impatient = "import asspace.cli, asspace.lsp.buffers as b; b._PATIENCE = -1; asspace.cli.main(['lsp'])"
    for name, space in (("a.cl", "global"), ("b.cl", "local")):
        (tmp_path / name).write_text(f'#define SPACE {space}\n#include "f.h"\nkernel void k() {{}}\n')
    (tmp_path / "f.h").write_text("")
    with Client(tmp_path, command=(sys.executable, "-c", impatient)) as client:
        assert client.edit(tmp_path / "f.h", "void f(global int *g) { SPACE int *p = g; }\n") == []
        assert summary(client.wait_for(tmp_path / "f.h", bool)) == [("pointer-conversion", 0, 35)]
