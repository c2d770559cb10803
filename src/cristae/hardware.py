"""The cores and the device that this job may use."""

import os
import shutil
from functools import cache
from importlib.util import find_spec

from cristae.errors import CristaeError


@cache
def allowed_cpus() -> int:
    """The job's allowance (affinity mask, cgroup quota or Slurm's grant), not the host's cores."""
    import loky

    count = int(loky.cpu_count())
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    return min(count, int(granted)) if granted.isdigit() and int(granted) > 0 else count


@cache
def choose_device(wanted: str) -> str:
    """Resolve `auto`, and refuse `cuda` where there is none."""
    if wanted not in ("auto", "cuda"):
        return wanted
    # Importing torch takes seconds, which a machine with no driver should not pay.
    if (wanted == "cuda" or shutil.which("nvidia-smi")) and find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            return "cuda"
    if wanted == "cuda":
        raise CristaeError(
            "No CUDA GPU is available to PyTorch. Install cristae's gpu extra on a machine that "
            "has one, or use --device cpu."
        )
    return "cpu"
