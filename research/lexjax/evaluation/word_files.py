"""Files of rated pairs of words and of analogies, with or without a header."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from lexjax.corpus.sheets import Row, Sheet
from lexjax.corpus.tables import HEADER_LINES
from lexjax.errors import InputError
from lexjax.evaluation.analogy import AnalogyTask, Question
from lexjax.evaluation.similarity import SimilarityTask
from lexjax.evaluation.task import Task
from lexjax.evaluation.translation import read_translations
from lexjax.vectors.alignment import read_dictionary

MAX_RELATION_LINES = 1000  # Every two of them are a question.
# What a header may call each kind of column, as `Row.names` gives them.
_ANSWER = re.compile(r"target|answers?|expected")
_WORD = re.compile(rf"(w|word|term|wort)?([1-4a-d]|[ab]star)|{_ANSWER.pattern}")
_RATING = re.compile(
    r"(mean|human|gold|avg|average)*(score|sim(ilarity|lex999)?|relatedness|rating)?"
)
_SECTION = re.compile(r"type|section|category|relation|group")
_FAILED_RATING = re.compile(r"\W*|#.*|n/?a|nan|none|null|-?inf|\W*\d.*|.* [\d.,]+", re.IGNORECASE)


def read_relations(name: str, files: Sequence[Path]) -> AnalogyTask:
    """As in BATS, each file is a relation, and each line a word and its answers."""
    return AnalogyTask(name, [question for file in files for question in _read_relation(file)])


def _read_relation(path: Path) -> list[Question]:
    """Every ordered pair of lines is a question; a line's first answer serves as a*."""
    entries = [(word, _alternatives(answers)) for word, answers in read_dictionary(path)]
    if not 2 <= len(entries) <= MAX_RELATION_LINES:
        raise InputError(
            f"{path} should hold 2 to {MAX_RELATION_LINES:,} lines of a word and its answers, as "
            "a task that is a folder has one relation in each file. Mend or move it."
        )
    return [
        Question((a, a_stars[0], b), answers, path.stem)
        for (a, a_stars), (b, answers) in itertools.permutations(entries, 2)
    ]


def read_word_task(name: str, path: Path) -> Task:
    sheet = Sheet.read(path)
    words, numbers = sheet.word_columns, sheet.number_columns
    if len(words) >= 4 and (not numbers or _analogy_header(sheet)):
        return _read_questions(name, sheet)
    if len(words) >= 2 and numbers:
        return _read_pairs(name, sheet)
    if not numbers and len(Sheet.read(path, fewest_cells=2).word_columns) == 2:
        return read_translations(name, [path])
    raise _no_task(sheet)


def _read_pairs(name: str, sheet: Sheet) -> SimilarityTask:
    words = sheet.word_columns[:2]
    rating = next((c for c in sheet.number_columns if c > words[1]), sheet.number_columns[0])
    first = next(n for n, row in enumerate(sheet.rows) if row.number(rating) is not None)
    header = None
    for row in sheet.rows[:first]:
        if all(map(row.cell, words)) and len(row.cells) > rating:
            is_below_header = header and _columns(header, _WORD) and _columns(header, _RATING)
            if is_below_header or _FAILED_RATING.fullmatch(row.cell(rating)):
                raise sheet.bad_row(row, "two words and a rating")
            header = row
    if header:
        rating = _rating_column(sheet, header)
    if header and len(named := _columns(header, _WORD)) == 2:
        words = named
    elif len(sheet.word_columns) > 2 and not _has_part_of_speech(sheet, first, rating):
        raise InputError(
            f"{sheet.path} has {len(sheet.word_columns)} columns of words and one of numbers. Add "
            "a header: word1, word2 and score for rated pairs, or a, b, c and d for analogies."
        )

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


def _has_part_of_speech(sheet: Sheet, first: int, rating: int) -> bool:
    """Whether all that lies between the pair and its rating is a tag, as in SimLex and SimVerb."""
    before = [column for column in sheet.word_columns if column < rating]
    tags = {row.cell(column) for row in sheet.rows[first:] for column in before[2:]}
    return len(before) >= 2 and all(len(tag) <= 4 and tag.isupper() for tag in tags)


def _rating_column(sheet: Sheet, header: Row) -> int:
    headed = [column for column in sheet.number_columns if header.cell(column)]
    named = [column for column in _columns(header, _RATING) if column in headed]
    if len(named or headed) > 1:
        raise InputError(
            f"{sheet.path} has several columns that could be the rating: "
            f"{', '.join(map(header.cell, named or headed))}. Call one, and only one, 'score'."
        )
    return (named or headed)[0]


def _analogy_header(sheet: Sheet) -> Row | None:
    headers = (row for row in sheet.rows[:HEADER_LINES] if len(_columns(row, _WORD)) == 4)
    return next((row for row in headers if not row.section), None)


def _read_questions(name: str, sheet: Sheet) -> AnalogyTask:
    rows, words, sections = sheet.rows, sheet.word_columns, []
    if header := _analogy_header(sheet):
        rows, sections = rows[rows.index(header) + 1 :], _columns(header, _SECTION)
        words = _in_order_of_names(header, _columns(header, _WORD))
    if len(words) != 4:
        raise _no_task(sheet)

    def is_question(row: Row) -> bool:
        width = len(header.cells) if header else words[-1] + 1
        return all(map(row.cell, words)) and not any(row.cells[width:])

    def is_title(row: Row) -> bool:
        return not (header or row.section or is_question(row))

    questions = []
    for row in itertools.dropwhile(is_title, rows):
        if not is_question(row):
            raise sheet.bad_row(row, "the four words of an analogy")
        a, a_star, b, answers = map(row.cell, words)
        section = row.cell(sections[0]) if sections else row.section
        questions.append(Question((a, a_star, b), _alternatives(answers), section))
    if not questions:
        raise _no_task(sheet)
    return AnalogyTask(name, questions)


def _in_order_of_names(header: Row, columns: list[int]) -> list[int]:
    """As a, a*, b, b*; a, b, c, d; or word1, word2, word3, target."""
    names = header.names()
    return sorted(columns, key=lambda c: (bool(_ANSWER.fullmatch(names[c])), names[c]))


def _alternatives(answers: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, answers.split("/")))) or (answers,)


def _columns(header: Row, pattern: re.Pattern[str]) -> list[int]:
    return [
        column for column, name in enumerate(header.names()) if name and pattern.fullmatch(name)
    ]


def _no_task(sheet: Sheet) -> InputError:
    return InputError(
        f"{sheet.path} holds no task. Each line needs two words and a rating, the four words of an "
        "analogy, or a word and its translation, between tabs, commas, semicolons or spaces. Other "
        "tasks need a header: text,label; word,category; words,outliers; sentence1,sentence2,score."
    )
