"""How the runs of a file are chosen and launched. None of it is part of what a run is."""

import dataclasses

from lexjax.evaluation.score import DEFAULT_TASKS
from lexjax.settings import CHECKPOINT_SECONDS, MAX_SEED, Settings, setting


@dataclasses.dataclass(frozen=True, kw_only=True)
class LaunchSettings(Settings):
    """Where and how to run."""

    workers: int | None = setting(None, low=0, high=4096)
    """Runs at a time. None: one for each core or GPU, or 32 on Slurm. 0: in this process."""
    slurm: tuple[str, ...] | None = None
    """Run as a Slurm job array. Any of sbatch's options may follow, as in partition=gpu time=60."""
    together: int | None = setting(None, low=1, high=256)
    """Train up to this many runs of one shape under vmap. None: as many as is faster."""
    wandb: str | None = None
    """Log to this wandb PROJECT or ENTITY/PROJECT. Without it nothing is sent."""
    checkpoint_seconds: float = setting(CHECKPOINT_SECONDS, low=0)
    """The least time between a run's checkpoints."""
    quiet: bool = False
    """Show no progress."""

    def slurm_options(self) -> dict[str, str | bool]:
        """One with no value is a flag."""
        split = (option.partition("=") for option in self.slurm or ())
        return {name.replace("_", "-"): value or True for name, _, value in split}


@dataclasses.dataclass(frozen=True, kw_only=True)
class SearchSettings(Settings):
    """How to search."""

    run_cap: int | None = setting(None, low=1)
    """The most trials, in place of the file's."""
    seed: int = setting(0, low=0, high=MAX_SEED)
    """Fixes the search. The trials' own seed is a parameter."""
    batch: int = setting(4, low=1, high=4096)
    """With bayes, Hyperband or a target: how many trials run before their results are used."""
    held_out: tuple[str, ...] = DEFAULT_TASKS
    """The tasks to report the winner on. Any that overlaps the metric is left out."""
    keep_vectors: bool = False
    """Store every trial's vectors, so that another task needs no training, not just the best."""
