import pytest

from engine.core.errors import InputError
from tests.helpers import inspect, read, table


def params(samples):
    summary = table([("Sample", "Tumor Fraction", "Ploidy"), *((name, tf, 2) for name, tf, _ in samples)], "\t")
    block = "\n\n{}\nGender:\tmale\nTumor Fraction:\t{}\nPloidy:\t2\nGC-Map correction MAD:\t{}\n"
    return summary + "".join(block.format(*sample) for sample in samples)


@pytest.mark.parametrize("count", [2, 70])
def test_each_sample_takes_the_figures_of_its_own_block(count, write):
    samples = [(f"S{n}", n / 100, (n + 1) / 200) for n in range(count)]
    found = inspect(write("S1.params.txt", params(samples) + "\ninit\tn_est\nn0.5\t0.7\n"))["samples"]
    assert [(each["id"], each["tumour_fraction"], each["mad"]) for each in found] == samples


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: text.rindex("S2")], "no MAD for S2"),
        (lambda text: text[: text.rindex("GC-Map")], "no MAD for S2"),
        (lambda text: text.replace("\nS2\n", "\n"), "no sample ID"),
        (lambda text: text.replace("S2", "S1"), "two samples called"),
    ],
)
def test_a_damaged_file_is_refused(damage, cause, write):
    with pytest.raises(InputError, match=cause):
        read(write("P.params.txt", damage(params([("S1", 0.1, 0.05), ("S2", 0.2, 0.5)]))))
