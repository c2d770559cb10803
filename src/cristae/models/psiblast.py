"""Running PSI-BLAST: in parallel, with each finished search kept in the cache."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from threading import Event

import numpy as np
from numpy.typing import NDArray

from cristae.errors import CristaeError
from cristae.models.pssm_files import read_pssm
from cristae.store import Store

# The paper's three iterations at E 0.001. psiblast saves the matrix that its last search *used*,
# so stopping after the second and saving the matrix made from it gives the same file, sooner.
SETTINGS = ("-evalue", "0.001", "-num_iterations", "2", "-save_pssm_after_last_round")

_NO_HITS = b"no hits"


class PsiBlast:
    """Searches one protein database, named as for psiblast's `-db`."""

    def __init__(self, database: Path) -> None:
        self._database = database
        self._store = Store("pssm")
        self._settings = (*SETTINGS, "-outfmt", "6 evalue")
        try:
            info = self._run("blastdbcmd", "-dbtype", "prot", "-info", stop=Event())
        except subprocess.CalledProcessError:
            info = ""
        size = re.search(r"([\d,]+) sequences; ([\d,]+) total residues", info)
        if not size:
            raise CristaeError(
                f"{database} is not a BLAST protein database. Give the path of its files without "
                "their ending (.pin, .psq), or build one with: makeblastdb -dbtype prot -in FASTA"
            )
        self.database_id = f"{database.name} ({size[1]} sequences, {size[2]} residues)"
        # The date tells apart two builds of one size. The title is left out: it is often a path.
        self._identity = (self.database_id, *re.findall(r"Date: ([^\t\n]+)", info), *self._settings)

    def search(
        self, sequences: Iterable[str], threads: int, done: Callable[[str], None]
    ) -> dict[str, NDArray[np.int16] | None]:
        """Each sequence's scores, or None if it has no hits. Calls `done` with each as it ends."""
        results = {}
        stop = Event()
        pool = ThreadPoolExecutor(threads)
        try:
            # Longest first, so that no long search is left to run alone at the end.
            ordered = sorted(sequences, key=len, reverse=True)
            searches = {pool.submit(self._scores, sequence, stop): sequence for sequence in ordered}
            for search in as_completed(searches):
                results[searches[search]] = search.result()
                done(searches[search])
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        return results

    def _scores(self, sequence: str, stop: Event) -> NDArray[np.int16] | None:
        key = "\n".join([*self._identity, sequence])
        if (stored := self._store.get(key)) is None:
            scores = self._search_one(sequence, stop)
            stored = _NO_HITS if scores is None else scores.astype("<i2").tobytes()
            self._store.put({key: stored})
        return None if stored == _NO_HITS else np.frombuffer(stored, "<i2").reshape(-1, 20)

    def _search_one(self, sequence: str, stop: Event) -> NDArray[np.int16] | None:
        failed = f"psiblast failed on the {len(sequence)} residues that start {sequence[:20]}"
        with tempfile.TemporaryDirectory(prefix="cristae-") as folder:
            query, matrix = Path(folder, "query.fasta"), Path(folder, "query.pssm")
            query.write_text(f">query\n{sequence}\n")
            files = ("-query", str(query), "-out_ascii_pssm", str(matrix))
            try:
                hits = self._run("psiblast", *self._settings, *files, stop=stop)
            except subprocess.CalledProcessError as error:
                if "Karlin-Altschul" in error.stderr:  # nothing to search with, as in a run of X
                    return None
                cause = " ".join(error.stderr.split()) or f"exit status {error.returncode}"
                raise CristaeError(
                    f"{failed}: {cause}. Check the database and the free memory, then run again; "
                    "finished searches are kept."
                ) from error
            if not hits.strip():
                return None
            pssm = read_pssm(matrix) if matrix.exists() else None
        if not pssm or not pssm.fits(sequence):
            raise CristaeError(
                f"{failed}: it wrote no whole PSSM. Free some space in {tempfile.gettempdir()}."
            )
        return pssm.scores

    def _run(self, program: str, *arguments: str, stop: Event) -> str:
        """What a BLAST+ program prints for this database. It is killed once `stop` is set."""
        if not (executable := shutil.which(program)):
            raise CristaeError(
                f"{program} is not installed. Install NCBI BLAST+ (ncbi-blast+ in Debian and "
                "Ubuntu, blast in Homebrew), or give a folder of ready PSSM files."
            )
        # BLAST splits -db at spaces unless it is quoted.
        command = [executable, "-db", f'"{self._database}"', *arguments]
        with subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env=os.environ | {"BLAST_USAGE_REPORT": "false"},  # or each run calls NCBI
        ) as process:
            while not stop.is_set():
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=0.1)
                    if process.returncode:
                        raise subprocess.CalledProcessError(
                            process.returncode, command, output, errors
                        )
                    return output
            process.kill()
        raise CancelledError
