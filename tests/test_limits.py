"""Small files that stand for huge ones are refused, by a process that has little memory."""

import gzip
import struct
import subprocess
import sys

import pytest

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
import lexjax as lx
vectors = lx.Vectors("ab", [[1, 0], [0, 1]])
for call in sys.argv[1:]:
    try:
        eval(call)
    except lx.InputError as error:
        print(error)
"""
CORPUS, TASK, VECTORS = "lx.load_corpus({!r})", "lx.evaluate(vectors, {!r})", "lx.load({!r})"
EXPERIMENT = "lx.run_experiment({!r})"
FASTTEXT = struct.pack("<3i24x4i12x2i12xq", 793712314, 12, 300, 1, 2**31 - 1, 3, 6, 1, 1, -1)
# The call, the file's name, how it starts, what then repeats to 2 GB, and the message.
CASES = [
    (CORPUS, "a.txt.gz", b"", b"a", "16,777,216 characters"),
    (CORPUS, "b.jsonl.gz", b'{"text": "', b"a ", "134,217,728 characters"),
    (CORPUS, "c.csv.gz", b"text\n" + b"a\n" * 99 + b'"', b"a" * 999 + b"\n", "134217728"),
    (CORPUS, "d.gz", b'<doc id="1">\n', b"a" * 999 + b"\n", "134,217,728 characters"),
    (TASK, "e.gz", b"", b"a b 1\n", "33,554,432 characters"),
    (TASK, "f.gz", b"text,label\n", b"a,b\n", "268,435,456 characters"),
    (VECTORS, "g.gz", b"a", b" 1", "8,388,608 bytes"),
    (VECTORS, "h.gz", b"999999999 300\n", b"\0", "breaks off"),
    (VECTORS, "i.gz", b"1 100001\na", b"\0", "100,000"),
    (VECTORS, "j.gz", FASTTEXT, b"a", "less than its fastText header"),
    (EXPERIMENT, "k.yaml", b"methods:\n", b"- sgns\n", "262,144 characters"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_refusals_fit_in_a_gigabyte(write, tmp_path):
    for _, name, start, filling, _ in CASES:
        megabyte = gzip.compress(filling * (2**20 // len(filling)), 1)
        write(name, gzip.compress(start) + megabyte * 2000)
    calls = [call.format(name) for call, name, *_ in CASES]
    printed = subprocess.check_output(
        [sys.executable, "-c", CAPPED, *calls], cwd=tmp_path, text=True
    )
    for line, (_, name, *_, message) in zip(printed.splitlines(), CASES, strict=True):
        assert (name in line, message in line) == (True, True), line
