"""A setting that a test declares, so that the window and the command line can offer it without knowing it."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.core.errors import InputError

Value = bool | int | float | str


@dataclass(frozen=True)
class Option:
    key: str
    label: str
    default: Value
    help: str = ""
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = 1e9
    is_file: bool = False
    remembered: bool = False  # chosen once, and kept in the settings

    def checked(self, given: Value) -> Value:
        if isinstance(self.default, bool):
            word = str(given).lower()
            if word in ("true", "yes", "false", "no"):
                return word in ("true", "yes")
            allowed = "yes or no"
        elif isinstance(self.default, str):
            if not self.choices or given in self.choices:
                return str(given)
            allowed = "one of " + ", ".join(self.choices)
        else:
            try:
                number = type(self.default)(given)
                if self.low <= number <= self.high:
                    return number
            except ValueError:
                pass
            allowed = f"a number from {self.low:g} to {self.high:g}"
        raise InputError(f"{self.label} ({self.key}) is “{given}”, but must be {allowed}.")


@dataclass(frozen=True)
class Choices:
    """What the user has set. An option that they have not set has its default."""

    given: Mapping[str, Value]

    def value(self, option: Option) -> Value:
        return option.checked(self.given.get(option.key, option.default))

    def number(self, option: Option) -> float:
        return float(self.value(option))

    def whole(self, option: Option) -> int:
        return int(self.value(option))

    def text(self, option: Option) -> str:
        return str(self.value(option))

    def ticked(self, option: Option) -> bool:
        return bool(self.value(option))


SEED = Option("seed", "Seed", 1, "The same seed and data give the same model.", high=2**31 - 1)
