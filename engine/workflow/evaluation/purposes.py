"""What a lab uses a test for, which decides where its cut-off stands."""

from engine.core.options import Choices, Option

# Of 20 references, these put the cut-off just above the 8th, the 17th and the 20th.
SPECIFICITIES = {"rule-out": 0.38, "balanced": 0.8, "rule-in": 0.95}
NAMES = {"rule-out": "Ruling out", "balanced": "Balanced", "rule-in": "Ruling in"}
MEANINGS = {
    "rule-out": "Misses the fewest cancers, and calls many others Positive.",
    "balanced": "Between the two.",
    "rule-in": "Calls the fewest others Positive, and misses many cancers.",
}
PURPOSE = Option("purpose", "What the test is for", "balanced", choices=tuple(SPECIFICITIES))
SPECIFICITY = Option("specificity", "Specificity, at least", 0.8, "In place of a purpose.", low=0.5, high=0.999)


def wanted_specificity(choices: Choices) -> float:
    return choices.number(SPECIFICITY) if SPECIFICITY.key in choices.given else SPECIFICITIES[choices.text(PURPOSE)]
