"""A client of a running wick learner. All learning happens there; see `Model`."""

from ._client import Answer
from ._http import Error, Refused, Unavailable
from ._model import Model

__all__ = ["Answer", "Error", "Model", "Refused", "Unavailable"]
