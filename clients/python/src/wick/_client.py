"""The learner's own requests, for any number of points."""

import itertools
import os
import uuid
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from . import _http, _points
from ._http import Refused, Reply
from ._points import Column, Point, Points, dumps, missing, name

# A request fits the server's usual 1 MiB, and so does its reply.
BATCH_BYTES, BATCH_POINTS = 1_000_000, 2048
PAGE = 10_000

_DIAGNOSIS = ["id", "label", "source", "suggested", "score", "flagged", "verdict", "note"]


@dataclass(frozen=True)
class Answer:
    """What the model makes of one point. Where it abstains, `label` is None and `reason` says why."""

    id: str | None
    label: Any
    confidence: float
    scores: dict[Any, float]  # of the best three classes
    reason: str | None = None
    warning: str | None = None


def _batches(items: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for item in items:
        if batch and (size + len(item) > BATCH_BYTES or len(batch) == BATCH_POINTS):
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item) + 3
    if batch:
        yield batch


@dataclass(eq=False)
class Client:
    """One model of a running learner. It is safe to share between threads."""

    url: str | None = None
    """The learner's HTTP address: by default $WICK_URL, or else http://127.0.0.1:9425."""
    model: str | None = None
    """The model's name, if it is not the learner's own."""
    token: str | None = field(default=None, repr=False, kw_only=True)
    """The learner's --http-token: by default $WICK_HTTP_TOKEN."""
    source: str | None = field(default=None, kw_only=True)
    """Who gives the labels."""
    embedder: str | None = field(default=None, kw_only=True)
    """What made the vectors, for the model to check."""
    classes: Sequence[Any] | None = field(default=None, kw_only=True)
    """Classes that are not strings. The learner keeps text, which is turned back into these, and those given as labels."""
    patience: float = field(default=30.0, kw_only=True)
    """The seconds for which a request is sent again while no learner answers."""

    def __post_init__(self) -> None:
        self._given: dict[str, Any] = {}  # the labels so far, by their text

    def _call(self, topic: str, /, **query: object) -> Reply:
        return self._send(topic, **query).reply(self.patience)

    def _send(self, topic: str, body: str | None = None, timeout: float = _http.TIMEOUT, /, **query: object) -> _http.Request:
        url = self.url or os.environ.get("WICK_URL") or "http://127.0.0.1:9425"
        token = self.token or os.environ.get("WICK_HTTP_TOKEN")
        return _http.Request(url, topic, {"model": self.model, **query}, None if body is None else body.encode(), token, timeout)

    def _known(self) -> dict[str, Any]:
        return self._given | {name(c): c for c in (() if self.classes is None else self.classes)}

    def _class_text(self, label: Any) -> str:
        """Returns a label as the learner has it, or "" if it stands for none."""
        if missing(label) or (text := name(label)) == "-1" and not isinstance(label, str) and text not in self._known():
            return ""
        if text and text not in self._given:
            self._given[text] = int(label) if isinstance(label, float) else label
        return text

    def _post(self, topic: str, batches: Iterable[list[str]], first: str = "") -> Iterator[tuple[int, Reply]]:
        """Sends batches of objects, and yields the length and the reply of each. It makes the next while one is under way."""
        under_way: deque[tuple[list[str], _http.Request]] = deque()
        most = 3 if topic == "predict" else 1  # what teaches must stay in order

        def finish() -> Iterator[tuple[int, Reply]]:
            batch, request = under_way.popleft()
            try:
                yield len(batch), request.reply(self.patience)
            except Refused as refusal:
                if len(batch) > 1 and (refusal.status == 413 or "at a time" in str(refusal)):  # the server takes less than is usual
                    yield from self._post(topic, [batch[: len(batch) // 2], batch[len(batch) // 2 :]], first)
                elif refusal.status in (400, 409, 413):
                    yield len(batch), refusal.reply
                else:
                    raise

        for batch in batches:
            body = f"[{{{first}{'},{'.join(batch)}}}]"
            if len(under_way) == most:
                yield from finish()
            under_way.append((batch, self._send(topic, body)))
        while under_way:
            yield from finish()

    def _ask(self, rows: _points.Rows, learn: bool) -> list[Reply]:
        """Returns a prediction for each point."""
        embedder = f',"embedder":{dumps(self.embedder)}' if self.embedder else ""
        source = f',"source":{dumps(self.source)}' if self.source else ""
        run, ids = uuid.uuid4().hex[:20], []

        def objects() -> Iterator[str]:
            for i, (values, label, id) in enumerate(rows.rows):
                if not learn:
                    ids.append(None if missing(id) else name(id))
                    yield values + embedder
                    continue
                # A point needs an id for a retry to be harmless.
                ids.append(f"{run}-{i}" if id is None or missing(id) or id == "" else name(id))
                text = "" if label is None else self._class_text(label)
                yield f'{values}{embedder},"id":{dumps(ids[-1])}' + (text and f',"label":{dumps(text)}{source}')

        predictions: list[Reply] = []
        columns = f'"columns":{dumps(rows.columns)},' if rows.columns else ""
        for count, reply in self._post("points" if learn else "predict", _batches(objects()), columns):
            part = reply.get("predictions") or [{"error": reply["error"]} for _ in range(count)]
            for outcome in reply.get("labels", ()):
                if "error" in outcome:
                    part[outcome.get("index", 0)]["error"] = f"its label is refused: {outcome['error']}"
            predictions += part
        for prediction, id in zip(predictions, ids):
            prediction["id"] = id
        return predictions

    def _strictly(self, rows: _points.Rows, learn: bool) -> list[Reply]:
        predictions = self._ask(rows, learn)
        if problem := _refusals(predictions, "points"):
            raise Refused(problem)
        return predictions

    def _answer(self, x: Point, y: Any, id: Any, learn: bool) -> Answer:
        (p,), known = self._strictly(_points.rows([x], [y], [id]), learn), self._known()
        scores = {known.get(c, c): score for c, score in p.get("scores", {}).items()}
        return Answer(p["id"], known.get(p["label"], p["label"]), p.get("confidence", 0.0), scores, p.get("reason"), p.get("warning"))

    def _frame(self, items: Iterable[Reply], columns: list[str], index: "pd.Index[Any] | None" = None) -> pd.DataFrame:
        items, known = list(items), self._known()
        data: dict[str, Any] = {key: [item.get(key) for item in items] for key in columns}
        for key in {"label", "guess", "suggested", "answer"} & data.keys():
            data[key] = pd.Series([known.get(c, c or None) for c in data[key]], index, object)
        if "confidence" in data:
            data["confidence"] = [value or 0.0 for value in data["confidence"]]
        return pd.DataFrame(data, index)

    def _answers(self, rows: _points.Rows, learn: bool) -> pd.DataFrame:
        predictions = self._ask(rows, learn)
        if problem := _refusals(predictions, "points"):
            warnings.warn(problem, stacklevel=3)
        return self._frame(predictions, ["id", "label", "confidence", "reason", "warning", "error"], rows.index)

    def learn(self, X: Points, y: Column = None, ids: Column = None) -> pd.DataFrame:
        """Stores and learns points, and returns the answer that each got before its label was seen.

        X is an array, a frame, or any iterable of dicts, strings or vectors. y and ids have a value for each point,
        or name a column; those named label and id serve by default. None, NaN, "" and -1 mean no label. A point
        with an id is learned once however often it is sent. A bad point fails alone, with a warning and an `error`.
        """
        return self._answers(_points.rows(X, y, ids), learn=True)

    def answer(self, X: Points) -> pd.DataFrame:
        """Returns the same as `learn`, and teaches nothing."""
        return self._answers(_points.rows(X), learn=False)

    def learn_one(self, x: Point, y: Any = None, id: Any = None) -> Answer:
        """Is `learn` for one point, and raises `Refused` for a bad one."""
        return self._answer(x, y, id, learn=True)

    def answer_one(self, x: Point) -> Answer:
        """Is `answer` for one point, and raises `Refused` for a bad one."""
        return self._answer(x, None, None, learn=False)

    def label(self, ids: Any, labels: Any = None) -> pd.DataFrame:
        """Labels points, and returns the outcomes. A blank label is passed over.

        It takes an id and a label, a list of each, a dict from id to label, or a frame with the columns id and label.
        """
        if isinstance(ids, pd.DataFrame):
            ids, labels = ids["id"], ids["label"] if labels is None else labels
        elif isinstance(ids, Mapping):
            ids, labels = ids.keys(), ids.values()
        elif labels is None:
            raise TypeError("give the labels too; retract takes labels away")
        ids = _listed(ids)
        labels = list(labels) if pd.api.types.is_list_like(labels) else [labels] * len(ids)
        return self._label([(id, text) for id, text in zip(ids, map(self._class_text, labels), strict=True) if text])

    def retract(self, ids: Any) -> pd.DataFrame:
        """Takes away this source's labels of the points or, with no source, all of them."""
        return self._label([(id, None) for id in _listed(ids)])

    def _label(self, pairs: Sequence[tuple[Any, str | None]]) -> pd.DataFrame:
        outcomes: list[Reply] = []
        objects = (dumps({"id": name(id), "label": label, "source": self.source})[1:-1] for id, label in pairs)
        for _, reply in self._post("labels", _batches(objects)):
            outcomes += reply.get("labels", []) + reply.get("rejected", []) or [reply]
        if problem := _refusals(outcomes, "labels"):
            warnings.warn(problem, stacklevel=3)
        return self._frame(outcomes, ["id", "outcome", "similar", "error"])

    def _pages(self, topic: str, key: str, limit: int | None, **query: object) -> Iterator[Reply]:
        after = None
        while True:
            page = self._call(topic, limit=min(limit or PAGE, PAGE), after=after, **query)
            yield from page[key]
            if not (after := page.get("next")):
                return

    def labels(self) -> pd.DataFrame:
        """Returns each source's label of each point, with its state and what the other labels say of it."""
        return self._frame(self._pages("export", "labels", None), [*_DIAGNOSIS, "state", "given_at", "confirmed"])

    def queries(self, limit: int = 20) -> pd.DataFrame:
        """Returns the points most worth labelling. For some minutes, no other source is given them."""
        return self._frame(self._call("queries", limit=limit, source=self.source)["queries"], ["id", "guess", "confidence", "why", "note"])

    def suspects(self, limit: int = 20) -> pd.DataFrame:
        """Returns the labels most likely wrong, the worst first."""
        return self._frame(self._call("suspects", limit=limit)["suspects"], _DIAGNOSIS)

    def points(
        self,
        limit: int | None = None,
        *,
        answer: Any = None,
        unknown: bool = False,
        min_confidence: float | None = None,
        max_confidence: float | None = None,
    ) -> pd.DataFrame:
        """Returns the recent points, the newest first, chosen by their present answers."""
        found = self._pages(
            "points",
            "points",
            limit,
            answer=None if answer is None else name(answer),
            unknown=unknown or None,
            min_confidence=min_confidence,
            max_confidence=max_confidence,
        )
        return self._frame(itertools.islice(found, limit), ["id", "label", "answer", "guess", "confidence", "reason", "note"])

    def status(self, table: str | None = None) -> pd.DataFrame:
        """Returns the model's figures as one row, or one of its tables, such as per_class, features or tradeoff."""
        status = self._call("status")
        tables = ("per_class", "confusions", "sources", "features", "tradeoff", "chosen", "limits")
        if table is None:
            status["estimate"] = status["estimate"] or dict.fromkeys(("error", "low", "high"), float("nan"))
            return pd.json_normalize({key: value for key, value in status.items() if key not in tables})
        if table not in tables:
            raise ValueError(f"there is no table {table!r}, only {', '.join(tables)}")
        return pd.DataFrame(status.get(table))


def _listed(values: Any) -> list[Any]:
    return list(values) if pd.api.types.is_list_like(values) else [values]


def _refusals(items: list[Reply], what: str) -> str | None:
    refused = [i for i, item in enumerate(items) if "error" in item]
    if not refused:
        return None
    cause: str = items[refused[0]]["error"]
    return cause if len(items) == 1 else f"{len(refused)} of {len(items)} {what} were refused, the first at place {refused[0]}: {cause}"
