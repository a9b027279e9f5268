"""The GIL, Ctrl-C, forks and the end of the interpreter."""

import io
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

import jsonreel

PRELUDE = """
import atexit, io, os, signal, sys, threading, time, warnings
warnings.simplefilter("ignore", DeprecationWarning)
path = sys.argv[1]

class Slow(io.FileIO):
    def readinto(self, buffer):
        time.sleep(0.002)
        return super().readinto(memoryview(buffer)[:20_000])

def slow_file():
    return io.BufferedReader(Slow(path))
"""


def output_of(script, path):
    command = [sys.executable, "-c", PRELUDE + script, os.fspath(path)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


# A terabyte of input that takes no memory: it ends only if something stops it.
ENDLESS = """
import io, jsonreel, %s, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
endless = [(b'{"n":1,"skipped":[' + b"0," * 500_000 + b"0]}\\n") * 10] * 100_000
schema = jsonreel.sniff(b'{"n":1}', columns=["n"])
scan = jsonreel.scan(endless, schema=schema, columns=["n"])
naps = map(time.sleep, [600, 600])

class Endless(io.BytesIO):
    def read(self, size):
        return endless[0]

def announce():
    time.sleep(1)
    print("another thread ran", flush=True)

# From here on, a thread gets the GIL only when the other gives it up.
sys.setswitchinterval(1000)
threading.Thread(target=announce).start()
try:
    for _ in range(2):
        try:
            %s
        except Exception:
            pass
except (KeyboardInterrupt, SystemExit) as stop:
    print(type(stop).__name__)
"""


def interrupt(work, folder, number=signal.SIGINT):
    os.mkfifo(folder / "fifo")
    library = next((name for name in ("pyarrow", "polars") if name in work), "os")
    command = [sys.executable, "-c", ENDLESS % (library, work)]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=folder, text=True, **pipes) as child:
        (watchdog := threading.Timer(120, child.kill)).start()
        announcement = child.stdout.readline()
        child.send_signal(number)
        ending = child.stdout.read()
        watchdog.cancel()
    assert (announcement, os.listdir(folder)) == ("another thread ran\n", ["fifo"])
    return ending


@pytest.mark.parametrize(
    "work",
    [
        "jsonreel.read_table(endless, schema=schema, columns=['n'], threads=1)",
        "jsonreel.read_table(endless, schema=schema, columns=['n'], threads=2)",
        "jsonreel.sniff(endless, sample='all')",
        "list(scan)",
        "list(jsonreel.items(endless, '$.n'))",
        "list(jsonreel.items(Endless(), '$.missing', threads=2))",
        "list(jsonreel.items('/dev/stdin'))",
        "pyarrow.table(scan)",
        "polars.DataFrame(scan)",
        "jsonreel.write(scan, 'out.ndjson')",
        "jsonreel.write(pyarrow.RecordBatchReader.from_stream(scan), 'out.ndjson')",
        "jsonreel.write(pyarrow.RecordBatchReader.from_batches(pyarrow.schema(schema), naps), 'o')",
        "jsonreel.read_table('/dev/stdin')",
        "jsonreel.read_table('fifo')",
        "jsonreel.write(scan, 'fifo')",
        """jsonreel.write(jsonreel.scan(b'{"n":1}\\n' * 99_999), '/dev/stderr')""",
    ],
)
def test_other_threads_run_and_ctrl_c_interrupts(work, tmp_path):
    assert interrupt(work, tmp_path) == "KeyboardInterrupt\n"


def test_a_signal_handler_may_exit_while_a_library_reads_a_scan(tmp_path):
    assert interrupt("pyarrow.table(scan)", tmp_path, signal.SIGTERM) == "SystemExit\n"


@pytest.mark.parametrize("source", ["path", "open(path, 'rb')"])
def test_a_library_may_read_a_scan_inside_one_of_our_calls(source, events, events_path):
    script = f"""
import duckdb, jsonreel, pyarrow
duckdb.sql("set enable_progress_bar = false")
s = jsonreel.scan({source})
for data in (duckdb.sql("select * from s"), pyarrow.RecordBatchReader.from_stream(s)):
    jsonreel.write(data, file := io.BytesIO())
    print(file.getvalue().count(b"\\n"))
jsonreel.read_table(b'{{"n":1}}\\n[', rejects=lambda _: print(len(pyarrow.table(s))))
"""
    assert output_of(script, events_path).split() == [str(len(events))] * 3


@pytest.mark.parametrize(
    ("source", "again"), [("path", "30000"), ("slow_file()", "OSError")], ids=["path", "file"]
)
def test_a_fork_in_the_middle_of_a_scan_harms_neither_process(source, again, save, events_path):
    script = f"""
import jsonreel
scan = jsonreel.scan(source := {source}, threads=4, sample=10, rejects=path + ".bad")
batches = iter(scan)
rows = len(next(batches))
if os.fork() == 0:
    for each in (batches, scan, jsonreel.scan(path, rejects=id)):
        try:
            print(sum(map(len, each)))
        except Exception as error:
            print(type(error).__name__)
    getattr(source, "close", str)()
    sys.exit()
print(os.wait()[1], rows + sum(map(len, batches)), open(path + ".bad").read())
"""
    path = save(b"oops\n" + events_path.read_bytes())
    expected = ["RuntimeError", again, "30000", "0", "30000", "oops"]
    assert output_of(script, path).split() == expected


def test_a_fork_in_the_middle_of_items_harms_neither_process(save, events_path):
    script = """
import jsonreel
found = jsonreel.items(path, threads=4, rejects=path + ".bad")
count = len([next(found) for _ in range(10_000)])
if os.fork() == 0:
    try:
        list(found)
    except RuntimeError:
        del found
        print(len(list(jsonreel.items(path, rejects=id))), jsonreel.loads("[1]"))
    sys.exit()
print(os.wait()[1], count + len(list(found)), open(path + ".bad").read())
"""
    path = save(b"oops\n" + events_path.read_bytes())
    assert output_of(script, path).split() == ["30000", "[1]", "0", "30000", "oops"]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak as Linux shows it")
@pytest.mark.parametrize("is_stored", [True, False])
def test_the_memory_of_items_does_not_grow_with_the_input(is_stored, events_path):
    script = f"""
import jsonreel
class Array(io.RawIOBase):
    parts = iter([b"[", *[b'{{"n":1,"s":"%s"}},' % (b"x" * 10_000) * 10] * 1500, b"0]"])
    def read(self, size):
        return next(self.parts, b"")
    seekable = lambda self: {is_stored}
    seek = lambda self, *_: 0
print(sum(1 for _ in jsonreel.items(Array(), "$[*]", threads=2)))
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""
    count, kibibytes = map(int, output_of(script, events_path).split())
    assert count == 15_001
    assert kibibytes < 64 << 10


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


@pytest.mark.parametrize(
    "work",
    [
        "next(batches := iter(jsonreel.scan(slow_file(), threads=4, sample=10)))",
        "next(found := jsonreel.items(slow_file(), threads=4))",
        "repeat(lambda: list(jsonreel.items(path)))",
        "repeat(lambda: all(jsonreel.items(Pipe())))",
        "repeat(lambda: jsonreel.loads(b' ' * (2 << 20) + b'[]'))",
        "repeat(lambda: jsonreel.read_table(path))",
        "repeat(lambda: jsonreel.read_table(slow_file()))",
        "repeat(lambda: jsonreel.read_table(Pipe()))",
        "repeat(lambda: jsonreel.write(jsonreel.scan(path), Pipe()))",
    ],
)
def test_python_exits_cleanly_in_the_middle_of_the_work(work, events_path):
    script = f"""
atexit.register(lambda: print(len(jsonreel.read_table(io.BytesIO(b'{{"n":1}}')))))
import jsonreel

class Pipe:
    def read(self, size):
        return time.sleep(0.001) or b'{{"n":1}}\\n'

    def write(self, text):
        return time.sleep(0.001) or 100

class Lingering:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

def repeat(work):
    threading.excepthook = lambda _: None
    threading.Thread(target=lambda: [work() for _ in range(10**9)], daemon=True).start()
    time.sleep(0.5)

sys.modules["lingering"] = Lingering()
{work}
"""
    assert output_of(script, events_path) == "1\n"


def test_ctrl_c_in_a_read_ahead_is_not_lost_to_an_earlier_fault():
    rows = b'{"n":1,"s":"%s"}\n' % (b"x" * 1000) * 1000

    class Interrupted(io.BytesIO):
        def read(self, size=-1):
            if self.tell() > 9 << 20:
                raise KeyboardInterrupt
            return super().read(min(size, 1 << 16))

    with pytest.raises(KeyboardInterrupt):
        jsonreel.read_table(Interrupted(rows * 8 + b"oops\n" + rows * 4), threads=4)
