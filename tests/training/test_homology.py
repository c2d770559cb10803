import random
import shutil

import pytest

from cristae.models.runtime import Runtime
from cristae.training import homology
from cristae.training.datasets import load_dataset


def mutated(sequence, share, seed=0):
    rng = random.Random(seed)
    return "".join(
        rng.choice("ACDEFGHIKLMNPQRSTVWY") if rng.random() < share else a for a in sequence
    )


@pytest.fixture(params=["pyopal", "mmseqs"])
def runtime(request, monkeypatch):
    if request.param == "mmseqs":
        if not shutil.which("mmseqs"):
            pytest.skip("needs MMseqs2")
        monkeypatch.setattr(homology, "_MAX_CELLS", 0)
    return Runtime(cache=False)


def test_homologues_link_families_but_a_shared_domain_does_not(made_up, runtime):
    first, second, third = made_up(3, 300)
    cousin = mutated(first, 0.4)
    sharing = first[:30] + second[30:]
    found = homology.families([first, cousin, mutated(cousin, 0.4, 1), sharing, third], runtime)
    assert list(found) == [0, 0, 0, 1, 2]


def test_identity_is_measured_and_repeats_keep_their_rows(made_up):
    (protein,) = made_up(1, 300)
    hits = homology.homologues(
        [protein, "MUOJXKTAYI"], ["MUOJXKTAYI", *[mutated(protein, 0.3)] * 2], Runtime()
    )
    identity = hits.set_index(["query", "target"])["identity"].to_dict()
    assert identity == pytest.approx({(0, 1): 0.72, (0, 2): 0.72, (1, 0): 1}, abs=0.05)


def test_merging_sets_settles_conflicts_by_evidence(data):
    merged = load_dataset(["M983", "SubMitoPred", "swissprot"]).table.set_index("id")["label"]
    experimental = load_dataset(["swissprot"]).table.set_index("id")["label"]
    located = experimental[experimental.isin(["matrix", "intermembrane_space"])]
    shared = located.index.intersection(merged.index)
    assert len(shared) > 300
    assert (merged[shared] == located[shared]).all()
