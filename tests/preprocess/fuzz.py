"""A long, coverage-guided run over the preprocessor and the C front end. It needs `pip install atheris`.

python tests/preprocess/fuzz.py SCRATCH_FOLDER samples tests/preprocess/cases -max_total_time=300
"""

import os
import sys

import atheris

with atheris.instrument_imports(include=["asspace"]):
    import asspace.analysis.driver
    import asspace.checks.clang
    import asspace.checks.own
    import asspace.frontends.c.reader  # noqa: F401 (instrumented now, used later)
    from asspace.driver.unit import check_unit
    from asspace.model.tokens import Source
    from asspace.model.units import Options
    from asspace.preprocess import limits

STANDARDS = ("auto", "CL2.0", "CL3.0-min", "c")


def check(data):
    source = Source("/nowhere/main.cl", data.decode("utf-8", "surrogateescape").replace("include", "ident"))
    check_unit(source, Options(STANDARDS[len(data) % len(STANDARDS)]))


if __name__ == "__main__":
    os.environ["ASSPACE_TRACEBACK"] = "1"
    limits.TOKENS = 100_000
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
