"""Large modules that a library imports and UroCall never uses. The bundle has them only in name."""

import sys
from types import ModuleType

LEFT_OUT = (
    "PySide6.QtOpenGL",  # pyqtgraph draws without it
    "PySide6.QtOpenGLWidgets",
    "scipy.optimize._highspy._highs_wrapper",  # linear programming
    "scipy.optimize._highspy._core",
    "scipy.optimize._highspy._core.simplex_constants",
    "scipy.sparse.linalg._propack",  # sparse SVD
    "scipy.integrate._odepack",  # differential equations
    "scipy.fft._pocketfft.pypocketfft",
)


class _Unusable:
    def __init__(self, *given: object, **named: object) -> None:
        raise NotImplementedError("this was left out of the bundle")


class _InNameOnly(ModuleType):
    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return _Unusable


if __name__ == "__main__":  # as the bundle runs it, and the tests, which so show that nothing needs them
    sys.modules.update({name: _InNameOnly(name) for name in LEFT_OUT})
