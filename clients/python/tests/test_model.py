import pickle
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import wick

pytestmark = pytest.mark.filterwarnings("error")

WORDS = {
    "billing": ["invoice", "charged", "refund", "card"],
    "delivery": ["parcel", "courier", "late", "come"],
    "login": ["password", "locked", "reset", "account"],
}


def blobs(n, width=8, classes=5, seed=0):
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=n)
    return 6 * np.eye(classes, width)[y] + random.normal(size=(n, width)), y


def tickets(n):
    random = np.random.default_rng(0)
    teams = random.choice(list(WORDS), n)
    bodies = [" ".join(["my", *random.choice(WORDS[team], 3), "has", "not", f"no{i % 97}"]) for i, team in enumerate(teams)]
    return pd.DataFrame({"id": [f"t{i}" for i in range(n)], "body": bodies, "channel": random.choice(["mail", "chat"], n), "team": teams})


def test_the_manual_routes_a_frame_in_15_lines(learner, manual, tmp_path, monkeypatch, capsys):
    (program,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert len(program.splitlines()) <= 15
    all_of = tickets(1000)
    all_of.assign(team=all_of.team.where(all_of.index % 10 == 0)).to_csv(tmp_path / "tickets.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WICK_URL", learner.url)
    names = {}
    exec(program, names)  # noqa: S102
    routes = names["routes"]
    assert len(routes) == 900 and (routes == all_of.team[routes.index]).mean() > 0.95
    assert re.search(r"^delivery 0\.\d+$|^delivery 1$", capsys.readouterr().out, re.MULTILINE)
    assert names["model"].labels().set_index("id").loc["t-9001", ["label", "source"]].tolist() == ["delivery", "ana"]


def test_scikit_learn_takes_it_for_a_classifier(model):
    (X, y), (test, truth) = blobs(3000), blobs(500, seed=1)
    pipeline = make_pipeline(StandardScaler(), clone(model)).fit(X, np.where(np.arange(3000) % 20 == 0, y, -1))
    predicted, chances = pipeline.predict(test), pipeline.predict_proba(test)
    assert predicted.dtype.kind == "i" and pipeline.classes_.tolist() == [0, 1, 2, 3, 4]
    assert pipeline.score(test, truth) == accuracy_score(truth, predicted) > 0.95
    assert np.allclose(chances.sum(1), 1) and (chances.argmax(1) == predicted)[predicted >= 0].all()
    assert model.status().loc[0, ["points", "labels"]].tolist() == [3000, 150]
    assert pickle.loads(pickle.dumps(pipeline)).predict(test[:5]).tolist() == predicted[:5].tolist()
    with pytest.warns(UserWarning, match="3000 points already"):
        model.fit(test[:1], truth[:1])


def test_minus_one_is_a_class_if_it_is_named(model):
    X, y = blobs(200, classes=2)
    assert set(model.partial_fit(X, 2 * y - 1, classes=[-1, 1]).predict(X[:20])) == {-1, 1}


def test_rivers_loop(model):
    X, y = blobs(150, classes=2)
    records = [{"a": row[0], "b": row[1], "shop": "north", 7: None} for row in X]
    assert model.predict_one(records[0]) is None and model.predict_proba_one(records[0]) == {}
    right = 0
    for x, label in zip(records, y == 1):
        right += model.predict_one(x) == label
        model.learn_one(x, bool(label))
    assert right > 130 and model.predict_one({"a": 0, "b": 6}) is True
    frame = pd.DataFrame(records[:3], index=list("xyz"))
    assert model.predict_many(frame).to_dict() == dict(zip("xyz", y == 1))
    assert model.predict_proba_many(frame).loc["x", True] == pytest.approx(model.predict_proba_one(records[0])[True], abs=1e-3)


@pytest.mark.parametrize("learner", [["--no-rebuild"]], indirect=True)
def test_each_form_of_a_vector_gets_one_answer(model):
    X, y = blobs(3000, width=300)  # several requests
    X = np.clip(X * 10 + 50, 0, 255).round()
    model.fit(X, np.where(np.arange(3000) < 100, y, -1))
    want = model.answer(X)
    assert (want.label == y).mean() > 0.9
    forms = [X.astype(np.uint8), X.astype(">f4"), np.asfortranarray(X), X.reshape(-1, 20, 15), sparse.coo_matrix(X), pd.DataFrame(X)]
    for form in [*forms, X.tolist(), iter(X), pd.DataFrame({"embedding": list(X)}), ({"embedding": row} for row in X)]:
        pd.testing.assert_frame_equal(model.answer(form), want)


def test_a_table_is_matched_by_name(model):
    X, y = blobs(600, classes=2)
    table = pd.DataFrame({"a": X[:, 0], "b": pd.array(X[:, 1].round(), "Int64"), "zip": pd.Categorical(y * 100), "member": X[:, 2] > 0})
    table.loc[::7, "b"] = pd.NA
    model.fit(table.assign(kind=y), "kind")
    kinds = model.status("features").set_index("name").kind
    assert kinds.to_dict() == {"a": "number", "b": "number", "zip": "category", "member": "flag"}
    want = model.answer(table).confidence.tolist()
    assert model.answer(table[table.columns[::-1]]).confidence.tolist() == want
    assert model.answer(table.astype({"zip": str}).to_dict("records")).confidence.tolist() == want
    with pytest.warns(UserWarning, match="holds dates"):
        assert model.answer(table.assign(when=pd.Timestamp("2026-01-02"))).confidence.tolist() == want


def test_a_string_is_a_column_named_text(model):
    all_of = tickets(300)
    model.fit(all_of.body, all_of.team)
    want = model.answer(["the courier is late", "réinitialiser my password " * 5000])
    assert want.label[0] == "delivery" and want.error.isna().all()
    assert model.answer(pd.DataFrame({"text": ["the courier is late"]})).confidence[0] == want.confidence[0]
    with pytest.raises(TypeError, match="one point"):
        model.predict("the courier is late")


def test_labels_queries_and_suspects_are_frames(model):
    assert model.labels().empty and model.queries().empty and model.points().empty and model.learn([]).empty
    X, y = blobs(1000)
    given = np.where(np.arange(1000) < 200, y, -1)
    given[150] = (y[150] + 1) % 5
    model.fit(pd.DataFrame(X).rename_axis("id"), given)
    assert model.suspects(1).loc[0, ["id", "label", "suggested"]].tolist() == ["150", given[150], y[150]]
    todo = model.queries(4)
    todo["label"] = [*y[todo.id.astype(int)][:3], None]
    assert model.label(todo).outcome.tolist() == ["applied"] * 3
    assert model.label({150: y[150]}).outcome.tolist() == ["replaced"]
    assert model.retract([0, 1]).outcome.tolist() == ["retracted"] * 2
    labels = model.labels()
    assert len(labels) == 201 and (labels.label == y[labels.id.astype(int)]).all()
    assert model.status("per_class").labels.sum() == 201 and 0 <= model.status().loc[0, "estimate.error"] < 0.1
    assert set(model.points(answer=3, min_confidence=0.9).answer) == {3} and len(model.points(7)) == 7


def test_a_bad_point_fails_alone(model):
    model.learn(*blobs(20, width=2, classes=2))
    with pytest.warns(UserWarning, match="3 of 5 points were refused, the first at place 1: x has 3 values"):
        answers = model.learn([[1, 2], [1, 2, 3], [np.nan, 1], np.ones(400_000), [2, 1]], ids=range(5))
    assert answers.error.notna().tolist() == [False, True, True, True, False]
    with pytest.raises(wick.Refused, match="conflict"):
        model.learn_one([5, 5], id=0)
    with pytest.raises(wick.Refused, match="its label is refused"):
        model.learn_one([5, 5], "x" * 300)
    with pytest.raises(ValueError, match="2 points, but 1 labels"):
        model.learn(np.ones((2, 2)), [0])
    assert model.status().points[0] == 23


def test_a_kill_in_mid_call_learns_each_point_once(learner, model):
    X, y = blobs(20_000)

    def restart():
        learner.kill()
        time.sleep(0.3)
        learner.start()

    restarts = []

    def points():
        for i, row in enumerate(X):
            if i in (4000, 12_000):
                restarts.append(threading.Timer(0.01, restart))
                restarts[-1].start()
            yield row

    ids, given = [f"p{i}" for i in range(len(X))], np.where(np.arange(len(X)) % 100 == 0, y, -1)
    first = model.learn(points(), given, ids)
    for thread in restarts:
        thread.join()
    pd.testing.assert_frame_equal(model.learn(X, given, ids)[["id", "label", "confidence"]], first[["id", "label", "confidence"]])
    assert model.status().loc[0, ["points", "labels"]].tolist() == [20_000, 200]
    learner.kill()
    with pytest.raises(wick.Unavailable, match=learner.address):
        model.set_params(patience=0.1).status()


def test_threads_share_a_model(model):
    X, _ = blobs(400)
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda i: model.learn_one(X[i], id=i), range(400)))
    assert [answer.id for answer in answers] == [str(i) for i in range(400)] and model.status().points[0] == 400


@pytest.mark.parametrize("learner", [["--http-token", "t0ken"]], indirect=True)
def test_models_and_tokens(learner):
    learner.run("models", "create", "v2")
    own, other = wick.Model(learner.url, token="t0ken"), wick.Model(learner.address, "v2", token="t0ken")
    other.learn_one("hello", "greeting")
    assert (own.status().points[0], other.status().points[0]) == (0, 1) and "t0ken" not in repr(own)
    with pytest.raises(wick.Refused, match="there is no model"):
        wick.Model(learner.url, "v3", token="t0ken").learn(["hello"])
    with pytest.raises(wick.Refused, match="Bearer"):
        wick.Model(learner.url).learn(["hello"])
