"""Turns arrays, frames, dicts and strings into the protocol's points."""

import datetime
import json
import warnings
from binascii import b2a_base64
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

Point: TypeAlias = str | Mapping[Any, Any] | npt.ArrayLike
Points: TypeAlias = pd.DataFrame | npt.NDArray[Any] | Iterable[Point]
Column: TypeAlias = str | Iterable[Any] | None  # values, or the name of the column or key that has them

# Keys and columns of these names are no features, as in a file. A text is learned from under the name "note".
ID, LABEL, TEXTS = "id", "label", ("text", "note")
LONGEST_TEXT = 4096  # characters, which surely fit the learner's 16 KiB
BLOCK = 1024  # rows that are converted at a time

dumps = json.JSONEncoder(separators=(",", ":")).encode


def missing(value: object) -> bool:
    return value is None or value is pd.NA or value is pd.NaT or isinstance(value, float | np.floating) and bool(value != value)  # noqa: PLR0124


def name(value: object) -> str:
    """Returns an id or a class as the learner has it, to which 1, 1.0 and "1" are one."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        if not float(value).is_integer():
            raise ValueError(f"{value} is no class or id; a number must be whole")
        return str(int(value))
    return str(value)


def _plain(value: object) -> object:
    """Returns a field's value as JSON can have it."""
    if isinstance(value, str):
        return value[:LONGEST_TEXT] if len(value) > LONGEST_TEXT and len(value.encode(errors="replace")) > 4 * LONGEST_TEXT else value
    if missing(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if hasattr(value, "__float__"):
        return max(min(float(value), 1e300), -1e300)  # JSON has no infinity, and the learner refuses these alike
    return str(value)


def _is_vector(value: object) -> bool:
    return isinstance(value, list | tuple | np.ndarray) and len(value) > 0 and isinstance(value[0], Real)


def _vectors(rows: npt.ArrayLike) -> list[str]:
    array = np.asarray(rows)
    dtype, suffix = ("u1", '","dtype":"u8"') if array.dtype == np.uint8 else ("<f4", '"')
    with np.errstate(over="ignore"):  # the learner refuses the point
        array = np.ascontiguousarray(array.reshape(len(array), -1), dtype)
    return [f'"x":"{b2a_base64(row, newline=False).decode()}{suffix}' for row in array]


def _record(record: Mapping[Any, Any], x: str | None = None) -> str:
    """Returns the members of a point that has these values beside x."""
    fields, parts = {}, [x] if x else []
    for key, value in record.items():
        if not parts and _is_vector(value):
            parts = _vectors([value])
        elif isinstance(value, datetime.date | np.datetime64) or value is pd.NaT:
            warnings.warn(f"{key} holds dates, which are left out; give the hour, the weekday or whatever matters", stacklevel=1)
        else:
            fields[str(key)] = _plain(value)
    text = next((key for key in TEXTS if isinstance(fields.get(key, 0), str | None)), None)
    if text:
        note = fields.pop(text)
        if parts or fields:
            fields["note"] = note
        parts.append(f'"text":{dumps(note)}')
    if fields or not parts:
        parts.append(f'"fields":{dumps(fields)}')
    return ",".join(parts)


def _array(array: Any) -> Iterator[str]:
    for start in range(0, array.shape[0], BLOCK):
        block = array[start : start + BLOCK]
        yield from _vectors(block.toarray() if hasattr(block, "toarray") else block)


def _table(frame: pd.DataFrame, numbers: list[Hashable]) -> Iterator[str]:
    others = [key for key in frame.columns if key not in set(numbers)]
    for start in range(0, len(frame), BLOCK):
        block = frame.iloc[start : start + BLOCK]
        xs: list[str | None] = [None] * len(block)
        if numbers:
            xs = [*_vectors(block[numbers].to_numpy(np.float64, na_value=np.nan))]
        columns = [_values(block[key]) for key in others]
        for x, *values in zip(xs, *columns):
            yield _record(dict(zip(others, values)), x) if values or not x else x


def _values(column: "pd.Series[Any]") -> list[Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):  # its numbers are names
        return [None if missing(value) else str(value) for value in column.tolist()]
    return column.tolist()


@dataclass
class Rows:
    """Points as they go on the wire: for each, the members of its JSON object, its label and its id."""

    rows: Iterator[tuple[str, Any, Any]]
    columns: list[str] | None = None  # the names of the values of x
    index: "pd.Index[Any] | None" = None


def _beside(given: Column, what: str, count: int | None) -> Iterator[Any]:
    """Returns the values that go with the points, which are all None if none were given."""
    if given is None or isinstance(given, str):
        return iter(type(None), 0)
    if isinstance(given, pd.DataFrame) or getattr(given, "ndim", 1) > 1:
        given = np.asarray(given).squeeze(1)
    values: Any = given.tolist() if hasattr(given, "tolist") else given
    if count is not None and hasattr(values, "__len__") and len(values) != count:
        raise ValueError(f"there are {count} points, but {len(values)} {what}")
    return _exactly(values, what)


def _exactly(values: Iterable[Any], what: str) -> Iterator[Any]:
    yield from values
    raise ValueError(f"there are more points than {what}")


def _key(given: Column, usual: str) -> Hashable:
    """Returns the column that has the labels or the ids, if any does."""
    return given if isinstance(given, str) else getattr(given, "name", None) or usual


def _frame(frame: pd.DataFrame, y: Column, ids: Column) -> Rows:
    if not frame.columns.is_unique:
        raise ValueError("two columns have one name")
    left_out = [_key(y, LABEL), _key(ids, ID), LABEL, ID]
    if isinstance(y, str) or y is None and LABEL in frame:
        y = frame[y or LABEL]
    if isinstance(ids, str) or ids is None and ID in frame:
        ids = frame[ids or ID]
    elif ids is None and frame.index.name == ID:
        ids = frame.index
    frame = frame.drop(columns=left_out, errors="ignore")
    numbers: list[Hashable] = [key for key, kind in frame.dtypes.items() if kind.kind in "iuf"]
    if len(frame) and any(map(_is_vector, frame.iloc[0])):
        numbers = []
    unnamed = len(numbers) == frame.shape[1] and numbers == list(range(len(numbers)))
    rows = zip(_table(frame, numbers), _beside(y, "labels", len(frame)), _beside(ids, "ids", len(frame)))
    return Rows(rows, None if unnamed or not numbers else [str(key) for key in numbers], frame.index)


def _item(point: Any, y: Column, ids: Column, label: Any, id: Any) -> tuple[str, Any, Any]:
    if isinstance(point, str) or missing(point):
        return f'"text":{dumps(_plain(point))}', label, id
    if not isinstance(point, Mapping | pd.Series):
        if np.ndim(point) == 0:
            raise ValueError(f"{point!r} is no point; give a row for each, or use the method for one point")
        return _vectors([point])[0], label, id
    record = dict(point.items())
    own_label, own_id = record.pop(LABEL, None), record.pop(ID, None)
    label = record.pop(y, own_label) if isinstance(y, str) else own_label if label is None else label
    id = record.pop(ids, own_id) if isinstance(ids, str) else own_id if id is None else id
    return _record(record), label, id


def rows(X: Any, y: Column = None, ids: Column = None) -> Rows:
    """Reads any number of points, and converts them only as they are needed."""
    if isinstance(X, str | bytes | Mapping):
        raise TypeError("this is one point; put it in a list, or use the method for one point")
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, np.ndarray) and X.dtype.names:
        X = pd.DataFrame(X)
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "OU":
        X = pd.DataFrame(X).infer_objects()
    if isinstance(X, pd.DataFrame):
        return _frame(X, y, ids)
    count = X.shape[0] if hasattr(X, "shape") else len(X) if hasattr(X, "__len__") else None
    labels, names = _beside(y, "labels", count), _beside(ids, "ids", count)
    if getattr(X, "ndim", 1) > 1:
        if isinstance(y, str) or isinstance(ids, str):
            raise ValueError("an array has no named columns; give a label or an id for each row")
        return Rows(zip(_array(X.tocsr() if hasattr(X, "tocsr") else X), labels, names))
    items = (_item(point, y, ids, label, id) for point, label, id in zip(X, labels, names))
    return Rows(items, index=X.index if isinstance(X, pd.Series) else None)
