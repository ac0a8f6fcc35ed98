"""Colours for charts and calls. Hues follow Okabe and Ito's colour-blind-safe set."""

SERIES = ("accent", "cancer", "green", "purple", "amber", "sky", "muted", "ink")

LIGHT = {
    "cancer": "#c2410c",
    "benign": "#0369a1",
    "accent": "#0f766e",
    "green": "#4d7c0f",
    "purple": "#9d3c8c",
    "amber": "#a16207",
    "sky": "#3b9ddd",
    "muted": "#667085",
    "ink": "#1b2430",
    "grid": "#e4e7ec",
    "paper": "#ffffff",
}
DARK = {
    "cancer": "#fb9259",
    "benign": "#5cb8f0",
    "accent": "#3ecfbc",
    "green": "#a3d35b",
    "purple": "#dd95d2",
    "amber": "#ecc04f",
    "sky": "#a5d8f7",
    "muted": "#98a2b3",
    "ink": "#e8ecf1",
    "grid": "#333b47",
    "paper": "#1d232c",
}
_STEPS = 33  # of a heat map


def blend(first: str, second: str, share: float) -> str:
    channels = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in channels).hex()


def heat_colours(scale: str, palette: dict[str, str], steps: int = _STEPS) -> list[str]:
    """From a heat map's low to its high."""
    shares = [step / (steps - 1) for step in range(steps)]
    if scale == "sequential":
        return [blend(palette["paper"], palette["accent"], 0.9 - 0.78 * share) for share in shares]
    return [blend(palette["paper"], palette["cancer" if s > 0.5 else "benign"], abs(2 * s - 1)) for s in shares]


def heat_step(value: float, low: float, high: float) -> int:
    return min(_STEPS - 1, max(0, round((value - low) / (high - low) * (_STEPS - 1))))
