"""The verbs of River and scikit-learn."""

import dataclasses
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from . import _points
from ._client import Client
from ._http import Reply
from ._points import Column, Point, Points, name


class Model(Client):
    """One model of a running learner, such as `Model("http://127.0.0.1:9425", model="tickets")`.

    The methods that River and scikit-learn also have raise `Refused` if any point is bad; the rest are still learned.
    """

    def _scores(self, X: Points) -> tuple[list[Any], npt.NDArray[np.float64], "pd.Index[Any] | None"]:
        rows = _points.rows(X)
        predictions = self._strictly(rows, learn=False)
        classes = self.classes_.tolist()  # asked afterwards, since a class may have come meanwhile
        return classes, _chances(predictions, classes), rows.index

    def predict_one(self, x: Point) -> Any:
        """Returns the class, or None where the model abstains."""
        return self.answer_one(x).label

    def predict_proba_one(self, x: Point) -> dict[Any, float]:
        """Returns the chances of the best three classes."""
        return self.answer_one(x).scores

    def learn_many(self, X: Points, y: Column = None) -> None:
        """Learns points, as `learn` takes them."""
        self._strictly(_points.rows(X, y), learn=True)

    def predict_many(self, X: Points) -> "pd.Series[Any]":
        """Returns each point's class, or None where the model abstains."""
        rows = _points.rows(X)
        return self._frame(self._strictly(rows, learn=False), ["label"], rows.index)["label"]

    def predict_proba_many(self, X: Points) -> pd.DataFrame:
        """Is `predict_proba`, with a named column for each class."""
        classes, chances, index = self._scores(X)
        return pd.DataFrame(chances, index, classes)

    def partial_fit(self, X: Points, y: Column = None, classes: Iterable[Any] | None = None) -> "Model":
        """Learns points, as `learn` takes them. -1 is a class only if it is among the classes."""
        self._given.update({name(c): c for c in (() if classes is None else classes)})
        self.learn_many(X, y)
        return self

    def fit(self, X: Points, y: Column = None) -> "Model":
        """Learns points, and waits until the model has been rebuilt on them. It forgets nothing that came before."""
        if before := self._call("status")["points"]:
            warnings.warn(f"the model has {before} points already, and fit adds to them; for a fresh start, use a new model", stacklevel=2)
        self.learn_many(X, y)
        if self._known().keys() == {"1"}:
            warnings.warn("the only class is 1; if -1 is the other, give classes=[-1, 1]", stacklevel=2)
        self._send("rebuild", "", 660).reply(self.patience)
        return self

    def predict(self, X: Points) -> npt.NDArray[Any]:
        """Returns each point's class. Where the model abstains it is -1 among numbers, and otherwise ""."""
        labels, known = [p["label"] for p in self._strictly(_points.rows(X), learn=False)], self._known()
        numbers = bool(known) and all(isinstance(c, int | np.integer | np.bool_) for c in known.values())
        none = "" if not numbers else -1 if "-1" not in known else min(known.values()) - 1
        return _typed([none if label is None else known.get(label, label) for label in labels])

    def predict_proba(self, X: Points) -> npt.NDArray[np.float64]:
        """Returns a row of chances for each point, in the order of `classes_`. All but the best three classes share what is left."""
        return self._scores(X)[1]

    def score(self, X: Points, y: Column = None) -> float:
        """Returns the share of the labelled points that are answered rightly. An abstention counts as wrong."""
        rows = _points.rows(X, y)
        labels: list[str] = []

        def labelled() -> Iterable[tuple[str, Any, Any]]:
            for row in given:
                if text := self._class_text(row[1]):
                    labels.append(text)
                    yield row

        given, rows.rows = rows.rows, iter(labelled())
        predictions = self._strictly(rows, learn=False)
        if not labels:
            raise ValueError("no point has a label")
        return float(np.mean([p["label"] == label for p, label in zip(predictions, labels)]))

    @property
    def classes_(self) -> npt.NDArray[Any]:
        """The model's classes, in order."""
        known = self._known()
        classes = [known.get(c, c) for c in self._call("status")["classes"]]
        return _typed(sorted(classes, key=lambda c: (isinstance(c, str), c)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Returns the arguments that made it. A clone is a client of the same model."""
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> "Model":
        """Changes the arguments that made it."""
        vars(self).update(dataclasses.replace(self, **params).get_params())
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(sparse=True, categorical=True, string=True, dict=True, allow_nan=True)
        return Tags("classifier", TargetTags(required=False), classifier_tags=ClassifierTags(), input_tags=inputs)


def _typed(classes: list[Any]) -> npt.NDArray[Any]:
    """Returns an array, in which no number has become a string."""
    return np.array(classes, object if len({isinstance(c, str) for c in classes}) > 1 else None)


def _chances(predictions: list[Reply], classes: list[Any]) -> npt.NDArray[np.float64]:
    places = {name(c): j for j, c in enumerate(classes)}
    chances = np.full((len(predictions), len(classes)), np.nan)
    for row, prediction in zip(chances, predictions):
        for text, chance in prediction.get("scores", {}).items():
            if text in places:
                row[places[text]] = chance
    unnamed = np.isnan(chances)
    left = np.maximum(1 - np.nansum(chances, 1, keepdims=True), 0) / np.maximum(unnamed.sum(1, keepdims=True), 1)
    chances = np.where(unnamed, left, chances)
    return np.asarray(chances / chances.sum(1, keepdims=True))
