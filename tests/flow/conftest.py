import pytest

from flow import twins


@pytest.fixture(autouse=True, params=["c", "c++"])
def front_end(request, monkeypatch):
    """Every test of this folder runs as OpenCL C and as C++ for OpenCL."""
    monkeypatch.setattr(twins, "IS_CXX", request.param == "c++")
