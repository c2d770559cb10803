"""How many cores this job may use."""

from functools import cache


@cache
def allowed_cpus() -> int:
    """The job's allowance (affinity mask, cgroup quota or Slurm's grant), not the host's cores."""
    import os

    import loky

    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    count = int(loky.cpu_count())
    return min(count, int(granted)) if granted.isdigit() and int(granted) > 0 else count
