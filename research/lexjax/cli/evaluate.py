"""`lexjax eval`, `overlap`, `classify` and `translate`: judging vectors, and using them."""

import json as json_module
import statistics
import sys
from pathlib import Path
from typing import Annotated, Literal

import tyro

import lexjax as lx
from lexjax.cli.vectors import Source
from lexjax.columns import Table, align, figure
from lexjax.evaluation.score import DEFAULT_TASKS, Protocol
from lexjax.files import check_apart
from lexjax.settings import check_range
from lexjax.vectors.formats.settings import Reading

_DEFAULT_PROTOCOL, _DEFAULT_READING = Protocol(), Reading()
_LONGEST_SHOWN = 90


def evaluate(
    vectors: Annotated[list[str], tyro.conf.arg(metavar="VECTORS")],
    /,
    tasks: Annotated[tuple[str, ...], tyro.conf.arg(metavar="NAME_OR_FILE ...")] = DEFAULT_TASKS,
    sections: bool = False,
    by_frequency: bool = False,
    mistakes: int = 0,
    json: bool = False,
    protocol: tyro.conf.FlagConversionOff[Protocol] = _DEFAULT_PROTOCOL,
    reading: Reading = _DEFAULT_READING,
) -> None:
    """Score vectors on tasks. Several are compared on their shared words.

    Args:
        vectors: Saved folders, other tools' files, names from `lexjax data`, or BERT models.
        tasks: Names from `lexjax data`, files, or the suites quick, standard, all, german, tuning.
        sections: Show each section of an analogy task too.
        by_frequency: Show scores by the rank of each item's rarest word too.
        mistakes: List this many wrong answers to each task, from each set of vectors on its own.
        json: Print JSON rather than a table.
    """
    from lexjax.evaluation.harness import load_tasks

    if not vectors or not tasks:
        raise lx.InputError("There is nothing to score. Run `lexjax eval VECTORS --tasks NAME`.")
    check_range("mistakes", mistakes, 0)
    loaded = load_tasks(tasks, protocol)  # A wrong name shows before a long load.
    rows = {path: lx.load(path, **vars(reading)) for path in vectors}
    scores = lx.compare(rows, loaded, by_frequency=by_frequency, **vars(protocol))
    wrong = {
        name: [lx.mistakes(row, t, **vars(protocol))[:mistakes] if mistakes else [] for t in loaded]
        for name, row in rows.items()
    }
    if json:
        plain = {name: [score.as_dict() for score in row] for name, row in scores.items()}
        for name in rows if mistakes else ():
            for score, found in zip(plain[name], wrong[name], strict=True):
                score["mistakes"] = [mistake._asdict() for mistake in found]
        print(json_module.dumps(plain, indent=2))
        return
    print(lx.score_table(scores, sections or by_frequency))
    for name, lists in wrong.items():
        for task, found in zip(loaded, lists, strict=True):
            if lines := [[cell[:_LONGEST_SHOWN] for cell in mistake] for mistake in found]:
                print(f"\n{Table([[f'{name} on {task.name}', 'expected', 'given'], *lines])}")


def overlap(
    first: Source,
    second: Source,
    /,
    topn: int = 10,
    words: int = 10_000,
    reading: Reading = _DEFAULT_READING,
) -> None:
    """Print how far two sets of vectors agree on each word's neighbours.

    Args:
        first: Vectors, whose order of words counts.
        second: Other vectors, such as those of another seed.
        topn: How many neighbours to compare.
        words: Keep to this many of the most frequent words that both have.
    """
    one, other = (lx.load(name, **vars(reading)) for name in (first, second))
    shares = lx.neighbour_overlap(one, other, topn, words)
    ranked = sorted(shares, key=shares.__getitem__)
    lines = [
        ["mean overlap", f"{figure(statistics.fmean(shares.values()))} over {len(shares):,} words"],
        ["lowest", ", ".join(ranked[:10])],
        ["highest", ", ".join(ranked[:-11:-1])],
    ]
    print(align(lines))


def classify(
    data: Annotated[str, tyro.conf.arg(metavar="NAME_OR_FILE")],
    /,
    vectors: Annotated[tuple[str, ...], tyro.conf.arg(metavar="VECTORS ...")] = (),
    out: Path | None = None,
    frozen: bool = False,
    seed: int = 0,
    text_column: str | None = None,
    label_column: str | None = None,
    reading: Reading = _DEFAULT_READING,
) -> None:
    """Compare classifiers on labelled texts; or with --out, train one and save it.

    Args:
        data: A table with the columns text and label, and perhaps split; or sst2, trec or mr.
        vectors: Vectors to compare with bag of words, TF-IDF and a random table, or to start from.
        out: The folder for the classifier, which loads as vectors too.
        frozen: With --out: leave the vectors as they are.
        seed: Fixes the networks' random choices.
        text_column: The name of the texts' column, if it is another.
        label_column: The name of the labels' column, if it is another.
    """
    from lexjax.corpus.examples import load_examples
    from lexjax.models.sources import deciding_files
    from lexjax.vectors.formats.exports import files_of, format_for

    examples = load_examples(data, text_column, label_column)
    rows = {name: lx.load(name, **vars(reading)) for name in vectors}
    if out is None:
        scores = lx.compare_classifiers(examples, rows, seed=seed)
        lines = [
            [k, figure(s.value), "[{}, {}]".format(*map(figure, s.interval))]
            for k, (s,) in scores.items()
        ]
        print(Table([["classifier", f"accuracy on {len(examples.tested):,}", "interval"], *lines]))
        return
    if len(vectors) > 1:
        raise lx.InputError("A classifier starts from one set of vectors. Name one, or none.")
    inputs = deciding_files(*vectors) if vectors else []
    check_apart(files_of(out, format_for(out, "lexjax")), data, *inputs)
    classifier = lx.train_classifier(examples, *rows.values(), frozen=frozen, seed=seed)
    classifier.vectors.save(out)
    print(f"Saved a classifier of {len(classifier.labels)} labels to {out}", file=sys.stderr)


def translate(
    source: Source,
    target: Source,
    /,
    dictionary: str,
    words: tuple[str, ...],
    topn: int = 5,
    retrieval: Literal["csls", "cosine"] = "csls",
    reading: Reading = _DEFAULT_READING,
) -> None:
    """Align two languages' vectors by a dictionary, and print the translations of some words.

    Args:
        source: The vectors of the words' language.
        target: Those of the other language.
        dictionary: A file with a word and its translation on each line, or en-de.
        words: The words to translate.
        topn: How many translations to print for each.
        retrieval: How they are ranked.
    """
    ours, theirs = (lx.load(side, **vars(reading)) for side in (source, target))
    translator = lx.Translator(ours, theirs, dictionary)
    found = zip(words, translator.translate(words, topn, retrieval), strict=True)
    print(align([[word, ", ".join(dict(best))] for word, best in found]))
