"""The verdict on a cast, against running every path of a random program."""

from hypothesis import given, settings
from hypothesis import strategies as st

from flow.twins import check, gaps, kernel

PLACES = ("p", "q", "b.p", "b.q")
SPACE_OF = {"g": "global", "l": "local", "&x": "private"}

moves = st.tuples(st.sampled_from(["=", "set", "same"]), st.sampled_from(PLACES), st.sampled_from([*PLACES, *SPACE_OF]))
programs = st.recursive(
    st.lists(moves, max_size=3),
    lambda inner: st.lists(moves | st.tuples(st.sampled_from(["if", "while"]), inner, inner), max_size=3),
    max_leaves=8,
)


def spell(program):
    forms = {"=": "{} = {};", "set": "set(&{}, {});", "same": "{} = same({});"}
    forms |= {"if": "if (coin()) {{ {} }} else {{ {} }}", "while": "while (coin()) {{ {} {} }}"}
    return " ".join(
        forms[kind].format(*(map(spell, parts) if kind in ("if", "while") else parts)) for kind, *parts in program
    )


def run(program, states):
    for kind, one, other in program:
        if kind == "if":
            states = run(one, states) | run(other, states)
        elif kind == "while":
            while not (more := run(one + other, states)) <= states:
                states = states | more
        else:
            at = PLACES.index(one)
            states = {(*old[:at], SPACE_OF.get(other) or old[PLACES.index(other)], *old[at + 1 :]) for old in states}
    return states


@settings(max_examples=200)
@given(programs)
def test_the_verdict_is_that_of_all_paths(program):
    source = kernel(
        f"int *p = g, *q = l; struct {{ int *p, *q; }} b = {{ g, &x }}; {spell(program)} *(global int *)p = 1;",
        "void set(int **to, int *v) { *to = v; } int *same(int *v) { return v; }",
    )
    spaces = {state[0] for state in run(program, {("global", "local", "global", "private")})}
    expected = [] if spaces == {"global"} else ["warning"] if "global" in spaces else ["error"]
    assert [each.severity for each in check(source)] == expected


def test_a_function_that_does_not_settle_is_a_gap(monkeypatch):
    monkeypatch.setattr("asspace.analysis.pointers.provenance._RUNS", 0)
    monkeypatch.setattr("asspace.analysis.pointers.provenance._RUNS_OF_A_BLOCK", 1)
    source = kernel("int *p = g, *q = g; while (g[0]) { p = q; q = l; } *(global int *)p = 1;")
    reason = "pointers are not followed in 'k', whose loops move them too often"
    assert gaps(source) == [("analysis limit", "partial", reason)]
