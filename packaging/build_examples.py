"""Writes the synthetic examples. `make resources` runs it."""

import json
import shutil

import example_cfdna
import example_formats
import example_microbiome
import example_qpcr
import numpy as np

from engine.core.folders import EXAMPLES


def main() -> None:
    shutil.rmtree(EXAMPLES, ignore_errors=True)
    answers = {}
    for assay, maker in (("qpcr", example_qpcr), ("urobiome", example_microbiome), ("cfdna", example_cfdna)):
        day, cohort = EXAMPLES / assay, EXAMPLES / "cohorts" / assay
        day.mkdir(parents=True)
        cohort.mkdir(parents=True)
        answers[assay] = maker.write_day(day, np.random.default_rng(1))
        maker.write_cohort(cohort, np.random.default_rng(2))
        (references := EXAMPLES / "references" / assay).mkdir(parents=True)
        maker.write_references(references, np.random.default_rng(3))
    example_qpcr.write_dilution_series(EXAMPLES / "quality" / "curve", np.random.default_rng(4))
    example_qpcr.write_template()
    example_formats.write_formats(EXAMPLES / "formats.zip")
    (EXAMPLES / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
