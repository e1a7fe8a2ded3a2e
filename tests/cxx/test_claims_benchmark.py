import subprocess
import sys
from pathlib import Path

BENCHMARK = Path(__file__).parents[1] / "benchmarks" / "claims.py"
KERNEL = """#include <sycl/sycl.hpp>
void run(sycl::queue q, int *data) {
  q.single_task([=] { sycl::global_ptr<int> p(data); });
}
"""


def test_the_benchmark_reports_a_swapped_claim(tmp_path):
    (tmp_path / "kernel.cpp").write_text(KERNEL)
    output = subprocess.run([sys.executable, BENCHMARK, tmp_path], capture_output=True, text=True, check=True).stdout
    assert output == "1 of 1 reported (100%)\n"
