"""Checks a source and sums up what came of it."""

import asspace


def outcome(source, name="k.cu"):
    """The rules of the findings, each with `?` if it is a warning, and then `undecided` if anything is a gap."""
    result = asspace.check_source(source, filename=name, isolated=True)
    found = [each.rule + "?" * (each.severity == "warning") for each in result.diagnostics]
    return " ".join(found or ["undecided"] * bool(result.unchecked))


def cuda(statements, threads=128, shared="__shared__ __align__(16) float s[512];", size=""):
    """With no number of threads, no launch is in sight."""
    launch = f"void run(float *g, int n) {{ k<<<4, {threads}{size and ', '}{size}>>>(g, n); }}" if threads else ""
    return outcome(f"""namespace cg = cooperative_groups;
    __global__ void k(float *g, int n) {{
      {shared}
      int t = threadIdx.x, lane = t % 32, warp = t / 32, i = blockIdx.x * blockDim.x + t;
      float v = g[i];
      {statements}
      g[i] = v;
    }}
    {launch}""")
