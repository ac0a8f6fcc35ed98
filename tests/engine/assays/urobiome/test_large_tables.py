import numpy as np
import pandas as pd
import pytest

from engine.assays.urobiome.profiles import join_profiles
from engine.assays.urobiome.training.signature import count_table
from tests.helpers import inspect, read

GENERA = ["Porphyromonas", "Sphingomonas", "Escherichia", "Prevotella"]


@pytest.mark.parametrize("scale", [1, 0.5], ids=["counts", "estimated counts"])
def test_many_otus_of_one_lineage_add_up_as_in_pandas(tmp_path, scale):
    random = np.random.default_rng(0)
    counts = pd.DataFrame(random.integers(50, size=(4000, 30)) * scale, columns=[f"S{n}" for n in range(30)])
    genera = random.choice(GENERA, len(counts))
    table = counts.assign(taxonomy=[f"k__Bacteria; g__{genus}" for genus in genera]).rename(index="OTU{}".format)
    table.to_csv(path := tmp_path / "otus.tsv", sep="\t", index_label="#OTU ID")
    assert {each["id"]: each["genera"] for each in inspect(path)["samples"]} == counts.groupby(genera).sum().to_dict()


def test_training_filters_still_see_each_otu(write):
    rows = "OTU1,15,16,g__Aerococcus\nOTU2,12,11,g__Aerococcus\nOTU3,900,800,g__Escherichia\n"
    profiles = join_profiles(read(write("t.csv", f"OTU ID,S1,S2,taxonomy\n{rows}")), {}).samples
    table = count_table(profiles, "genus")
    assert table.counts.tolist() == [[15, 12, 900], [16, 11, 800]] and table.summed.tolist() == [[27, 900], [27, 800]]
