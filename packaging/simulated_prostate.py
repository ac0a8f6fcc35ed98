"""Simulated urinary RNA, from the prostate paper: which way each marker moves, and how well it separates."""

import numpy as np
from scipy.stats import norm

from engine.core.arrays import Bools, Floats

CANCER, BENIGN = 112, 51
# Each marker's invented benign level in -ΔCt, and its AUC; under 0.5, it falls in cancer. The paper gives 0.78 for
# PCA3, 0.74 for the fusion (0.77 here, before non-detects cost it some) and 0.85 for its best miRNA. The other AUCs,
# and the miRNAs outside its panel, are invented.
MARKERS = {
    "PCA3": (-12.0, 0.78),
    "TMPRSS2:ERG": (-17.0, 0.77),
    "MALAT1": (-5.0, 0.6),
    "miR-125b-5p": (-7.0, 0.22),
    "miR-141-5p": (-12.0, 0.26),
    "miR-17-3p": (-12.5, 0.28),
    "miR-24-3p": (-6.0, 0.2),
    "miR-30b-5p": (-7.5, 0.24),
    "miR-30c-5p": (-6.5, 0.25),
    "miR-31-5p": (-10.0, 0.27),
    "miR-222-3p": (-8.0, 0.15),
    "miR-21-5p": (-4.0, 0.36),
    "miR-16-5p": (-6.0, 0.4),
    "miR-19b-3p": (-8.0, 0.35),
    "miR-20a-5p": (-8.5, 0.38),
    "miR-26a-5p": (-6.0, 0.33),
    "miR-145-5p": (-10.0, 0.4),
    "miR-200c-3p": (-5.5, 0.37),
    "miR-205-5p": (-8.0, 0.34),
    "miR-221-3p": (-9.0, 0.32),
}
SPREAD = 1.8
MIRNA_CORRELATION = 0.55
FUSION_LIMIT = -17.0  # below it, the fusion is not detected


def simulate(cancer: Bools, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Each patient's mean reference Ct, and -ΔCt of MARKERS with NaN for not detected."""
    levels, areas = np.array(list(MARKERS.values())).T
    shared = np.array([np.sqrt(MIRNA_CORRELATION) * name.startswith("miR") for name in MARKERS])
    noise = shared * random.normal(size=(len(cancer), 1)) + np.sqrt(1 - shared**2) * random.normal(
        size=(len(cancer), len(MARKERS))
    )
    values = levels + SPREAD * (noise + cancer[:, None] * np.sqrt(2) * norm.ppf(areas))
    values[values[:, 1] < FUSION_LIMIT, 1] = np.nan
    return random.normal(21, 1, len(cancer)), values
