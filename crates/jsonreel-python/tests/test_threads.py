"""The GIL, Ctrl-C and the end of the interpreter."""

import io
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

import jsonreel

# A terabyte of input that takes no memory: it ends only if something stops it.
ENDLESS = """
import jsonreel, pyarrow, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
endless = [(b'{"n":1,"skipped":[' + b"0," * 500_000 + b"0]}\\n") * 10] * 100_000
schema = pyarrow.schema({"n": pyarrow.int8()})

def announce():
    time.sleep(1)
    print("another thread ran", flush=True)

# From here on, a thread gets the GIL only when the other gives it up.
sys.setswitchinterval(1000)
threading.Thread(target=announce).start()
try:
    try:
        %s
    except Exception:
        time.sleep(600)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(
    "work",
    [
        "jsonreel.read_table(endless, schema=schema, threads=1)",
        "jsonreel.read_table(endless, schema=schema, threads=2)",
        "jsonreel.sniff(endless, sample='all')",
        "list(jsonreel.scan(endless, schema=schema))",
        "pyarrow.table(jsonreel.scan(endless, schema=schema))",
        "jsonreel.write(jsonreel.scan(endless, schema=schema), '/dev/null')",
        "jsonreel.read_table('/dev/stdin')",
    ],
)
def test_other_threads_run_and_ctrl_c_interrupts(work):
    command = [sys.executable, "-c", ENDLESS % work]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    watchdog = threading.Timer(300, child.kill)
    with child:
        watchdog.start()
        announcement = child.stdout.readline()
        child.send_signal(signal.SIGINT)
        ending = child.stdout.read()
        watchdog.cancel()
    assert (announcement, ending) == ("another thread ran\n", "interrupted\n")


def test_a_file_is_not_touched_after_a_read_that_stopped_early(events_path):
    class Slow(io.BytesIO):
        def read(self, size):
            time.sleep(0.01)
            return super().read(min(size, 200_000))

    file = Slow(events_path.read_bytes() * 4)
    batches = iter(jsonreel.scan(file, threads=4, sample=10))
    next(batches)
    del batches
    file.seek(0)
    time.sleep(0.5)
    assert file.tell() == 0


def test_python_exits_cleanly_in_the_middle_of_a_scan(events_path):
    script = """
import io, sys, time, jsonreel

class Slow(io.BytesIO):
    def read(self, size):
        time.sleep(0.001)
        return super().read(min(size, 10_000))

batches = iter(jsonreel.scan(Slow(open(sys.argv[1], "rb").read()), threads=4, sample=10))
next(batches)
"""
    command = [sys.executable, "-c", script, os.fspath(events_path)]
    done = subprocess.run(command, capture_output=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
