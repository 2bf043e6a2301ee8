import csv
import gzip
import io
import json
import sys
import tarfile
import zipfile

import hypothesis
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import strategies as st
from xopen import xopen

import lexjax as lx
from lexjax.corpus import formats
from lexjax.corpus.corpus import DOCUMENT_START

TEXT = "The café, naïve.\nA second line\n"
LINES = ["the café naïve", "a second line"]
RECORDS = ['One "two", three.\nFour', "Five; six"]
RECORD_LINES = ["one two three", "four", "five six"]
DOCUMENTS = ["one two three four", "five six"]


def load(source, **settings):
    return lx.load_corpus(source, min_count=1, **settings)


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_compression_by_name_or_content_and_damage(tmp_path, decode, suffix):
    path = tmp_path / f"text{suffix}"
    with xopen(path, "wt", threads=0) as file:
        file.write(TEXT)
    assert decode(load(path)) == LINES
    unnamed = path.rename(tmp_path / "unnamed")
    assert decode(load(unnamed, document="line")) == LINES
    if suffix:
        path.write_bytes(unnamed.read_bytes()[:-9])
        with pytest.raises(lx.InputError, match=f"text{suffix} cannot be read"):
            load(path)


@pytest.mark.parametrize(
    "text",
    [TEXT.replace("\n", "\r\n"), TEXT.replace("\n", "\r"), "\ufeff" + TEXT, f"\n \n{TEXT}\n\n"],
)
def test_line_ends_marks_and_blank_lines_change_nothing(write, text):
    assert load(write("a.txt", text)).hash == load(write("b.txt", TEXT.strip())).hash


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_fix_and_works(write, decode, encoding):
    path = write("a.txt", TEXT.encode(encoding))
    with pytest.raises(lx.InputError, match=r"a\.txt is not utf-8 text near .* Set encoding"):
        load(path)
    assert decode(load(path, encoding=encoding)) == LINES


def test_stray_bytes_can_be_passed_over(write, decode):
    path = write("a.txt", "café ".encode() + b"\xff tea")
    assert decode(load(path, encoding_errors="replace")) == ["café tea"]


def test_lists_of_places_and_linked_folders(write, tmp_path, decode):
    first, second = write("a/1.txt", "one two"), write("b/2.txt", "three four")
    for source in [f"{tmp_path}/a", f"{tmp_path}/b/*.txt"], iter([first, second]):
        assert decode(load(source)) == ["one two", "three four"]
    (tmp_path / "a/link").symlink_to(second.parent)
    (tmp_path / "b/loop").symlink_to(first.parent)
    assert decode(load(first.parent)) == ["one two", "three four"]


def test_folder_glob_and_archives_agree(tmp_path, write, decode):
    files = {"a.txt": b"one two", "b/c.txt.gz": gzip.compress(b"three\nfour"), ".DS_Store": b"\0"}
    for name, content in files.items():
        write(f"books [1]/{name}", content)
    with zipfile.ZipFile(tmp_path / "books.zip", "w") as archive:
        for name, content in reversed({**files, "__MACOSX/._a.txt": b"\0"}.items()):
            archive.writestr(name, content)
    with tarfile.open(tmp_path / "books.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "books [1]", ".")
    with tarfile.open(tmp_path / "nested.tar", "w") as archive:
        archive.add(tmp_path / "books.zip", "books.zip")
    for source in ["books [1]", "books*/**/*.txt*", "books.zip", "books.tar.gz", "nested.tar"]:
        corpus = load(tmp_path / source, document="file")
        assert decode(corpus) == ["one two", "three", "four"]
        assert decode(corpus, DOCUMENT_START) == ["one two", "three four"]


def as_csv(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(rows)
    return text.getvalue()


def as_parquet(column):
    file = io.BytesIO()
    pq.write_table(pa.table({"id": [1, 2, 3], column: [*RECORDS, None]}), file)
    return file.getvalue()


ROWS = [["id", "text"], *enumerate(RECORDS)]
JSON_LINES = "".join(json.dumps({"id": 1, "text": text}) + "\n\n" for text in [*RECORDS, None])


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.jsonl", JSON_LINES, {}),
        ("wiki_00", JSON_LINES, {}),
        ("a.JSONL", JSON_LINES.replace('"text"', '"Body"'), {"text_column": "body"}),
        ("a.csv", as_csv(ROWS), {}),
        ("a.csv", "\ufeff" + as_csv(ROWS, ";", "\r\n"), {}),
        ("a.csv", "My texts, 2024\n\n" + as_csv([["Id", " TEXT "], [], *ROWS[1:], ["", ""]]), {}),
        ("a.tsv", as_csv(ROWS, "\t"), {}),
        ("a.dat", as_csv(ROWS, "|"), {"format": "csv"}),
        ("a.parquet", as_parquet("body"), {"text_column": "body"}),
        ("wiki_00", "".join(f'<doc id="1" title="T">\n{r}\n</doc>\n' for r in RECORDS), {}),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 10 else "",
)
def test_records_are_documents_and_keep_their_lines(write, decode, name, content, settings):
    corpus = load(write(name, content), **settings)
    assert decode(corpus) == RECORD_LINES
    assert decode(corpus, DOCUMENT_START) == DOCUMENTS


def test_unquoted_tsv_loses_no_rows_to_a_stray_quote(write, decode):
    path = write("a.tsv", 'id\ttext\n1\t"Open quote\n2\tplain\n3\t"Hi" she said\n')
    assert decode(load(path)) == ["open quote", "plain", "hi she said"]


@hypothesis.given(st.lists(st.text(st.sampled_from('ab ,;\t"\n'))), st.sampled_from(",;\t"))
def test_any_csv_that_python_writes_reads_as_its_texts(write, texts, separator):
    texts = ["a", *texts]
    path = write("a.csv", as_csv([["id", "text", "n"], *([1, t, 2] for t in texts)], separator))
    assert load(path).hash == load(texts).hash


def test_standard_input(monkeypatch, decode):
    piped = io.BufferedReader(io.BytesIO(gzip.compress(TEXT.encode())))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert decode(load("-")) == LINES


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "no words"),
        ("a.txt", "... !\n", "no words"),
        ("a.txt", "a b".encode("utf-16-le"), "NUL bytes"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2 is not a JSON object"),
        ("a.jsonl", "[" * 100_000, "line 1 is not a JSON object"),
        ("a.jsonl", '{"body": "a"}\n', "no column 'text'; it has 'body'"),
        ("a.jsonl", '{"text": 5}\n', "not a string"),
        ("a.csv", "id,body\n1,a\n", "no column 'text'; it has 'id', 'body'"),
        ("a.csv", "id,type,body\n1,text,a b\n", "no column 'text'; it has 'id', 'type'"),
        ("a.csv", "Notes,2024,final\nid,text,n\n1,a,2\n", "If line 2 is the header, delete"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3: 3 cells"),
        ("a.csv", 'id,text\n1,"a\n2,b\n', "unexpected end"),
        ("a.parquet", as_parquet("body"), "no column 'text'"),
        ("a.parquet", "text", "not Parquet"),
        ("a.zip", "text", "a.zip cannot be read"),
        ("a.tar", "text", "a.tar cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_files_get_a_message(write, name, content, message):
    with pytest.raises(lx.InputError, match=message):
        load(write(name, content))


def test_an_endless_word_is_refused(write, monkeypatch):
    monkeypatch.setattr(formats, "MAX_UNBROKEN_CHARS", 100)
    with pytest.raises(lx.InputError, match="without a space"):
        load(write("a.txt", "a" * 101))
