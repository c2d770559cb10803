from typing import Annotated

from typer import Option


def cache(
    clear: Annotated[
        bool, Option("--clear", help="Delete stored results, embeddings, PSSMs and checkpoints.")
    ] = False,
    weights: Annotated[
        bool, Option("--weights", help="With --clear: prepared weights and benchmarks too.")
    ] = False,
) -> None:
    """Show the cache's place, size and limits, or clear it."""
    from cristae.storage import cache_folder, clear_cache, folder_size
    from cristae.store import LIMITS

    computed, fetched = ["results", "embeddings", "pssm", "checkpoints"], ["weights", "benchmarks"]
    if clear:
        clear_cache(computed + fetched * weights)
    print(cache_folder("results").parent)
    for name in computed + fetched:
        limit = f" of {LIMITS[name] / 1e6:,.0f} MB" if name in LIMITS else ""
        print(f"  {name:<12}{folder_size(cache_folder(name)) / 1e6:>10,.1f} MB{limit}")
