import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

WITH_STUCK_WORKERS = """
import os, sys, threading
from asspace.cli import main

def hang_on_header(event, arguments):
    if event == "open" and str(arguments[0]).endswith("slow.h"):
        os.write(1, b"stuck\\n")
        threading.Event().wait()

os.register_at_fork(after_in_child=lambda: sys.addaudithook(hang_on_header))
main(["check", "--no-cache", "--jobs", "2", "a.cl", "b.cl"])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only a forked worker has the hook")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_busy_workers_end_with_their_parent(project, name):
    project.write({"slow.h": ""} | dict.fromkeys(("a.cl", "b.cl"), '#include "slow.h"\n' + project.CLEAN))
    command = [sys.executable, "-c", WITH_STUCK_WORKERS]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as parent:
        try:
            assert [parent.stdout.readline(), parent.stdout.readline()] == [b"stuck\n"] * 2
            parent.send_signal(signal.Signals[name])
            # The pipe reaches its end only when every worker has gone.
            assert parent.communicate(timeout=60)[0] == b""
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
