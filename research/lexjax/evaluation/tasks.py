"""From a benchmark's name or the user's file to a task."""

import dataclasses
import itertools
import os
import re
from pathlib import Path

from lexjax.datasets import catalogue
from lexjax.datasets.finding import find
from lexjax.errors import InputError, NotFoundError, did_you_mean
from lexjax.evaluation.analogy import AnalogyTask, Question
from lexjax.evaluation.sheets import Row, Sheet
from lexjax.evaluation.similarity import SimilarityTask
from lexjax.files import PathLike, read_text

Task = SimilarityTask | AnalogyTask

# What a header may call each kind of column, as `Row.names` gives them.
_WORD = re.compile(r"(w|word|term|wort)?([1-4a-d]|[ab]star)|target|answers?|expected")
_RATING = re.compile(
    r"(mean|human|gold|avg|average)*(score|sim(ilarity|lex999)?|relatedness|rating)?"
)
_SECTION = re.compile(r"type|section|category|relation|group")
_FAILED_RATING = re.compile(r"\W*|#?n/?a|nan|none|null|[-+]?inf|[-+.,]?\d.*", re.IGNORECASE)


def load_task(task: Task | PathLike) -> Task:
    """A name in the catalogue, in any case, or a file of rated pairs or of analogies."""
    if isinstance(task, Task):
        return task
    name, path = os.fspath(task), Path(task).expanduser()
    if name.lower() in catalogue.BENCHMARKS and not path.is_file():
        return _load_named(name.lower())
    if not path.is_file():
        raise NotFoundError(
            f"The task {name!r} is neither a file nor a benchmark."
            f"{did_you_mean(name, catalogue.BENCHMARKS)} `lexjax data` lists the benchmarks."
        )
    return _read_task(name, path)


def _load_named(name: str) -> Task:
    files = find(catalogue.BENCHMARKS[name])
    if name == "bats":
        return AnalogyTask(name, [question for file in files for question in _read_bats(file)])
    task = _read_task(name, files[0])
    if name in ("men-dev", "men-test"):  # Their words end in a part of speech: berry-n.
        assert isinstance(task, SimilarityTask)
        return dataclasses.replace(task, pairs=[(a[:-2], b[:-2]) for a, b in task.pairs])
    return task


def _read_bats(path: Path) -> list[Question]:
    """Every ordered pair of lines is a question; a line's first answer serves as a*."""
    lines = [line.split() for line in read_text(path).splitlines() if line.strip()]
    entries = [(word, _alternatives(answers)) for word, answers in lines]
    return [
        Question((a, a_stars[0], b), answers, path.stem)
        for (a, a_stars), (b, answers) in itertools.permutations(entries, 2)
    ]


def _read_task(name: str, path: Path) -> Task:
    sheet = Sheet.read(path)
    if len(sheet.word_columns) >= 2 and sheet.number_columns:
        return _read_pairs(name, sheet)
    if len(sheet.word_columns) >= 4:
        return _read_questions(name, sheet)
    raise _no_task(sheet)


def _read_pairs(name: str, sheet: Sheet) -> SimilarityTask:
    words, rating = sheet.word_columns[:2], sheet.number_columns[0]
    first = next(n for n, row in enumerate(sheet.rows) if row.number(rating) is not None)
    header = None
    for row in sheet.rows[:first]:
        if all(map(row.cell, words)) and len(row.cells) > rating:
            if _FAILED_RATING.fullmatch(row.cell(rating)):
                raise sheet.bad_row(row, "two words and a rating")
            header = row
    if header:
        words = named if len(named := _columns(header, _WORD)) == 2 else words
        rating = _rating_column(sheet, header)

    pairs, ratings = [], []
    for row in sheet.rows[first:]:
        left, right = map(row.cell, words)
        if not (left and right) or (value := row.number(rating)) is None:
            raise sheet.bad_row(row, "two words and a rating")
        tail = row.cells[rating:]
        is_extra = len(row.cells) > len(header.cells) if header else len(tail) == 2
        if sheet.separator == "," and is_extra and all(map(str.isdigit, tail)):
            raise sheet.bad_row(row, "one rating, with a decimal point rather than a comma")
        pairs.append((left, right))
        ratings.append(value)
    return SimilarityTask(name, pairs, ratings)


def _rating_column(sheet: Sheet, header: Row) -> int:
    headed = [column for column in sheet.number_columns if header.cell(column)]
    named = [column for column in _columns(header, _RATING) if column in headed]
    if len(named or headed) > 1:
        raise InputError(
            f"{sheet.path} has several columns that could be the rating: "
            f"{', '.join(map(header.cell, named or headed))}. Call one, and only one, 'score'."
        )
    return (named or headed)[0]


def _read_questions(name: str, sheet: Sheet) -> AnalogyTask:
    rows, words, sections = sheet.rows, sheet.word_columns, []
    for number, row in enumerate(rows[:20]):
        if len(named := _columns(row, _WORD)) == 4 and not row.section:
            rows, words, sections = rows[number + 1 :], named, _columns(row, _SECTION)
            break
    if len(words) != 4:
        raise _no_task(sheet)

    def is_question(row: Row) -> bool:
        return all(map(row.cell, words)) and not any(row.cells[sheet.word_columns[-1] + 1 :])

    questions = []
    for row in itertools.dropwhile(lambda row: not is_question(row), rows):
        if not is_question(row):
            raise sheet.bad_row(row, "the four words of an analogy")
        a, a_star, b, answers = map(row.cell, words)
        section = row.cell(sections[0]) if sections else row.section
        questions.append(Question((a, a_star, b), _alternatives(answers), section))
    if not questions:
        raise _no_task(sheet)
    return AnalogyTask(name, questions)


def _alternatives(answers: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, answers.split("/")))) or (answers,)


def _columns(header: Row, pattern: re.Pattern[str]) -> list[int]:
    return [
        column for column, name in enumerate(header.names()) if name and pattern.fullmatch(name)
    ]


def _no_task(sheet: Sheet) -> InputError:
    return InputError(
        f"{sheet.path} holds no task. Each line needs two words and a rating, or the four words of "
        "an analogy, separated by tabs, commas, semicolons or spaces."
    )
