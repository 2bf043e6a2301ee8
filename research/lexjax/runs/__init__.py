"""From settings to Records: experiments, sweeps, launchers and tracking."""
