"""`lexjax run`, `sweep`, `trial` and `reproduce`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tyro

import lexjax as lx
from lexjax.columns import align, figure
from lexjax.runs.launching import LaunchSettings, SearchSettings

if TYPE_CHECKING:
    from lexjax.runs.results import Results

_DEFAULT_LAUNCH = LaunchSettings()
_DEFAULT_SEARCH = SearchSettings()
_TRIALS_SHOWN = 12
File = Annotated[Path, tyro.conf.arg(metavar="FILE")]


def run(
    file: File,
    /,
    out: Path | None = None,
    corpus: str | None = None,
    dry_run: bool = False,
    launch: LaunchSettings = _DEFAULT_LAUNCH,
) -> None:
    """Train and score all that an experiment file names, and print the table.

    Args:
        file: The experiment, in YAML.
        out: The folder for the Records. None: results/NAME, after the file.
        corpus: A corpus to use in place of the file's.
        dry_run: List the work, and do none of it.
    """
    from lexjax.report.formats import neighbour_lists
    from lexjax.runs.experiment import read_experiment

    if dry_run:
        experiment = read_experiment(file, out, corpus)
        lines = [[order.work(), order.run.id, str(order.run)] for order in experiment.orders]
        print(align([["work", "id", "run"], *lines], ruled=True))
        print(f"\n{sum(work != 'done' for work, *_ in lines):,} of {len(lines):,} runs need work.")
        return
    results = lx.run_experiment(file, out, corpus=corpus, **vars(launch))
    _show(results, launch, None)
    if results.index.neighbours and (neighbours := neighbour_lists(results)):
        print(f"\n{neighbours}")
    if failed := sum(bool(r.error) and r.status != "diverged" for r in results.records):
        raise lx.InputError(f"{failed:,} of the runs failed. The same command tries them again.")


def sweep(
    file: File,
    /,
    out: Path | None = None,
    corpus: str | None = None,
    search: SearchSettings = _DEFAULT_SEARCH,
    launch: LaunchSettings = _DEFAULT_LAUNCH,
) -> None:
    """Run a wandb sweep file here, with no account, and report its winner.

    Args:
        file: The sweep, in wandb's YAML.
        out: The folder for the Records. None: results/NAME, after the file.
        corpus: A corpus to use in place of the file's.
    """
    results = lx.run_sweep(file, out, corpus=corpus, **vars(search), **vars(launch))
    _show(results, launch, _TRIALS_SHOWN)
    index = results.index
    if winners := [record for record in results.records if record.run.row == index.winner]:
        print()
        for record in winners:
            is_kept = any(record.store.glob("vectors.*"))
            print(f"The winner is {record.path}" + f", with vectors in {record.store}" * is_kept)
    elif index.metric or all(record.error for record in results.records):
        raise lx.InputError("No trial gave a score. Check the errors above, and the task's words.")


def _show(results: "Results", launch: LaunchSettings, top: int | None) -> None:
    print(lx.results_table(results, top=top), flush=True)
    if launch.wandb:
        from lexjax.report.formats import flat_table
        from lexjax.report.summary import summarise
        from lexjax.runs.tracking import Tracker

        Tracker.of(launch.wandb, results.folder.name).log_table(flat_table(summarise(results)))
    if not launch.quiet:
        print(f"The Records are in {results.folder}", file=sys.stderr)


def trial(
    settings: Annotated[tuple[str, ...], tyro.conf.arg(metavar="--NAME=VALUE ...")], /
) -> None:
    """Train and score one run, from the arguments that `wandb agent` passes.

    Args:
        settings: method, corpus, and any of: their settings, seed, tasks, curve, out, wandb.
    """
    from lexjax.runs.trial import run_trial

    record = run_trial(settings)
    if record.error:
        raise lx.InputError(record.error)
    print(align([[task, figure(record.value(task))] for task in record.scores]))


def reproduce(
    record: Annotated[Path, tyro.conf.arg(metavar="RECORD")], /, quiet: bool = False
) -> None:
    """Run a Record again from nothing, and list any difference in scores, data or versions.

    Args:
        record: A JSON file in a results folder's records/.
        quiet: Show no progress.
    """
    comparisons = lx.reproduce(record, quiet)
    shown = [c for c in comparisons if c.differs or c.group == "scores"]
    lines = [
        [c.group, c.name, *map(_printed, (c.recorded, c.now)), "differs" if c.differs else "same"]
        for c in shown
    ]
    print(align([["what", "", "recorded", "now", ""], *lines], ruled=True))
    differing = dict.fromkeys(c.group for c in comparisons if c.differs)
    if not differing:
        print("\nReproduced: the vectors, scores, data, code, versions and hardware are the same.")
        return
    print(f"\nThese differ: {', '.join(differing)}.")
    if "scores" in differing:
        sys.exit(1)


def _printed(value: object) -> str:
    return f"{value:.6f}" if isinstance(value, float) else f"{value!s:.24}"
