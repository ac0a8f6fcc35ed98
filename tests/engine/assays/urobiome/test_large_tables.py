import numpy as np
import pandas as pd
import pytest

from tests.helpers import inspect

GENERA = ["Porphyromonas", "Sphingomonas", "Escherichia", "Prevotella"]


@pytest.mark.parametrize("scale", [1, 0.5], ids=["counts", "estimated counts"])
def test_many_otus_of_one_lineage_add_up_as_in_pandas(tmp_path, scale):
    random = np.random.default_rng(0)
    counts = pd.DataFrame(random.integers(50, size=(4000, 30)) * scale, columns=[f"S{n}" for n in range(30)])
    genera = random.choice(GENERA, len(counts))
    table = counts.assign(taxonomy=[f"k__Bacteria; g__{genus}" for genus in genera]).rename(index="OTU{}".format)
    table.to_csv(path := tmp_path / "otus.tsv", sep="\t", index_label="#OTU ID")
    assert {each["id"]: each["genera"] for each in inspect(path)["samples"]} == counts.groupby(genera).sum().to_dict()
