"""The `sync` and `memory` rules and `fence-flags` against Oclgrind, and the judge that compares them."""

import os
import shutil

import pytest

from races import memory_generator, memory_judge
from races.generator import generate
from races.judge import Judge, Outcome, findings_of, kind_of
from races.oclgrind import Oclgrind
from races.programs import Facts, Line, Program, Role, Spelling

pytestmark = pytest.mark.skipif(
    not (shutil.which("oclgrind-kernel") or "CI" in os.environ), reason="needs Oclgrind; see .ci/run"
)

BARRIER = Line("barrier(CLK_LOCAL_MEM_FENCE);", Role.BARRIER)
WRITE, READ = Line("a[l] = v;", Role.ACCESS), Line("v += a[63 - l];", Role.ACCESS)
RETURN, GUARD = Line("if (g >= n) return;", Role.EXIT), Line("if (g < n) {", Role.BRANCH, stand_in="{")
NOTHING = Line("")


@pytest.fixture(scope="module")
def oclgrind(tmp_path_factory):
    return Oclgrind(tmp_path_factory.mktemp("oclgrind"))


def program(*statements, **facts):
    parameters = "k(global int *in, global int *out, int n, int m, int mode) {"
    lines = (
        Line(f"kernel void {parameters}", cuda=f"__global__ void {parameters}"),
        Line("local int a[64];", cuda="__shared__ int a[64];"),
        Line("int l = get_local_id(0), g = get_group_id(0) * get_local_size(0) + l, v = in[g];"),
        *statements,
        Line("out[g] = v; }", Role.EXIT),
    )
    return Program(lines, 0, (64, 1), dict.fromkeys(Spelling, Facts(is_shape_stated=True, **facts)))


def only_finding(*statements):
    (finding,) = findings_of(program(*statements).source(Spelling.OPENCL), Spelling.OPENCL)
    return finding


@pytest.mark.parametrize("spelling", Spelling)
def test_generated_kernels_agree_with_oclgrind(oclgrind, spelling):
    faulty = found = 0
    for seed in range(10):
        judge = Judge(oclgrind, generate(seed), spelling)
        findings = findings_of(judge.program.source(spelling), spelling)
        assert [str(each) for each in findings if judge.outcome(each) is Outcome.REFUTED] == [], f"seed {seed}"
        faults = judge.faults()
        faulty += len(faults)
        found += len(faults & set(map(kind_of, findings)))
    assert found >= faulty - 1 > 0


def test_generated_faults_in_memory_agree_with_oclgrind():
    found = set()
    for seed in range(30):
        kernel = memory_generator.generate(seed)
        blamed = memory_judge.faults(kernel)
        for rule, lines in memory_judge.findings(kernel, list(Spelling)[seed % 2]):
            assert lines <= blamed[rule] or memory_judge.shows_alone(kernel, rule, lines), f"seed {seed}"
            found.add(rule)
    assert found == set(memory_judge.RULES)


@pytest.mark.parametrize(
    ("statements", "outcome"),
    [
        ((WRITE, NOTHING, READ), Outcome.SHOWN),
        ((WRITE, BARRIER, READ), Outcome.REFUTED),
        ((WRITE, Line("v += a[63 - l];", Role.ACCESS), READ), Outcome.MASKED),
        ((WRITE, NOTHING, Line("if (m == 3) v += a[63 - l];", Role.ACCESS)), Outcome.UNUSUAL),
        ((WRITE, NOTHING, Line("if (m == 3) v += a[l + 1];", Role.ACCESS)), Outcome.REFUTED),
    ],
    ids=["racy", "ordered", "masked", "rare", "only out of bounds"],
)
def test_the_judge_weighs_a_race(oclgrind, statements, outcome):
    finding = only_finding(WRITE, NOTHING, READ)
    assert Judge(oclgrind, program(*statements), Spelling.OPENCL).outcome(finding) is outcome


@pytest.mark.parametrize(
    ("statements", "facts", "spelling", "outcome"),
    [
        ((RETURN, BARRIER), {}, Spelling.OPENCL, Outcome.SHOWN),
        ((RETURN, BARRIER), {"is_multiple": True}, Spelling.OPENCL, Outcome.REFUTED),
        ((RETURN, BARRIER), {}, Spelling.CUDA, Outcome.REFUTED),
        ((GUARD, BARRIER, Line("}")), {"rounding": "up"}, Spelling.CUDA, Outcome.SHOWN),
        ((GUARD, BARRIER, Line("}")), {"rounding": "down"}, Spelling.CUDA, Outcome.REFUTED),
    ],
)
def test_the_judge_weighs_a_divergence(oclgrind, statements, facts, spelling, outcome):
    finding = only_finding(GUARD, BARRIER, Line("}"))
    assert Judge(oclgrind, program(*statements, **facts), spelling).outcome(finding) is outcome


@pytest.mark.parametrize(("between", "faults"), [(BARRIER, set()), (NOTHING, {"racy"})])
def test_a_barrier_orders_the_cuda_threads_that_have_not_returned(oclgrind, between, faults):
    assert Judge(oclgrind, program(RETURN, WRITE, between, READ), Spelling.CUDA).faults() == faults


def test_a_verdict_is_kept_on_disk(tmp_path):
    first, second = Oclgrind(tmp_path), Oclgrind(tmp_path)
    assert [Judge(each, program(WRITE, READ), Spelling.CUDA).faults() for each in (first, second)] == [{"racy"}] * 2
    assert (first.runs, second.runs) == (1, 0)
