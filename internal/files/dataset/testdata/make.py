"""Writes the files in written/ with NumPy, pandas, PyArrow and scikit-learn. Run it in this folder.

Each holds the same 12 points and labels, which the tests compute for themselves.
Files whose names start with ids- also hold the ids a0 to a11.
"""
import base64
import datetime
import decimal
import json
import os

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse
from sklearn.datasets import dump_svmlight_file

os.makedirs("written", exist_ok=True)
os.chdir("written")

X = np.array([[(7 * i + 3 * j) % 11 / 4 - 0.875 for j in range(6)] for i in range(12)])
y = np.arange(12) % 3
ids = [f"a{i}" for i in range(12)]

np.savez("plain.npz", X=X, y=y)
np.savez("unnamed.npz", X.astype("f4"), y.astype("S"))
np.savez("big-endian.npz", X=X.astype(">f8"), y=y.astype(">U1"))
np.savez("keras.npz", x_train=X[:9], y_train=y[:9, None], x_test=X[9:], y_test=y[9:, None])
np.savez("fortran-images.npz", X=np.asfortranarray(X.reshape(12, 2, 3)), y=y.astype("u1"))
np.savez_compressed("fortran-half.npz", X=np.asfortranarray(X.astype("f2")), y=y.astype("f4"))
np.savez_compressed("ids-arrays.npz", embeddings=X, labels=y.astype(str), id=ids)
np.savetxt("savetxt.txt", np.c_[X, y], fmt="%.4e")
np.savetxt("savetxt-header.csv", np.c_[y, X], fmt="%.3f", delimiter=",", header="label,a,b,c,d,e,f")

wide = pd.DataFrame(X).assign(label=y)
wide.to_csv("index.csv")
wide.to_csv("no-header.csv", header=False)
wide.to_csv("row-names.csv", index_label=False)
wide.to_csv("decimal-comma.csv", sep=";", decimal=",", index=False)
wide.to_csv("quoted-decimal-comma.csv", decimal=",", index=False)
wide.to_csv("utf-16.tsv", sep="\t", encoding="utf-16")
wide.to_csv("gzipped.tsv.gz", sep="\t", compression={"method": "gzip", "mtime": 0})
wide.set_axis(ids).to_csv("ids-index.csv")
wide.rename(columns=str).to_parquet("wide.parquet", compression="zstd", row_group_size=7)
wide.rename(columns=str).set_axis(ids).to_parquet("ids-index.parquet")

lists = pd.DataFrame({"label": y, "embedding": X.tolist(), "text": 'two\nlines, "quoted"'})
lists.to_csv("lists.csv")
lists.assign(embedding=[list(x) for x in X]).to_csv("lists-of-numpy-floats.csv")
with np.printoptions(linewidth=30):
    lists.assign(embedding=list(X)).to_csv("printed-arrays.csv")
lists.to_json("records.jsonl", orient="records", lines=True)
lists.assign(label=pd.Categorical(y.astype(str))).to_parquet("lists.parquet")

pq.write_table(pa.table({
    "id": ids,
    "vector": pa.FixedSizeListArray.from_arrays(pa.array(X.astype("f2").ravel()), 6),
    "label": pa.array(y.astype("u1")),
    "when": [datetime.datetime(2020, 1, 1)] * 12,  # noqa: DTZ001
    "meta": [{"a": 1, "b": "x"}] * 12,
    "tags": [["a", "b"]] * 12,
    "nothing": [None] * 12,
}), "ids-mixed-types.parquet", data_page_version="2.0", compression="gzip")
pq.write_table(pa.table({"x": pa.array(X.tolist(), pa.list_(pa.float32())), "label": y.astype("f8")}),
               "many-pages.parquet", data_page_size=32, write_batch_size=10, use_dictionary=False)

dump_svmlight_file(X, y, "zero-based.svm")
dump_svmlight_file(X, y, "one-based.svm", zero_based=False, query_id=y, comment="a comment")
with open("base64.jsonl", "w") as f:
    for x, label in zip(X, y):
        print(json.dumps({"values": base64.b64encode(x.astype("<f4")).decode(), "Label": float(label)}), file=f)

os.chdir("..")
pq.write_table(pa.table({"x": [[1.0, 2.0], None, [], [1.0, None], [3.0, 4.0], [5.0]], "label": ["a", "b", "c", "d", None, "f"]}), "bad-rows.parquet")
np.savez("objects.npz", X=X, y=np.array(ids, dtype=object))

os.makedirs("records", exist_ok=True)
os.chdir("records")
for form in ("csr", "csc", "coo"):
    scipy.sparse.save_npz(f"{form}.npz", scipy.sparse.csr_matrix([[1.0, 0, 2], [0, 3, 0]]).asformat(form))
classes = {"info": {"features": {"label": {"names": ["no", "yes"], "_type": "ClassLabel"}, "tokens": [{"dtype": "string"}]}}}
pq.write_table(pa.table({
    "age": [39, None, 50],
    "job": ["clerk", "cook", None],
    "pay": [decimal.Decimal(v) for v in ("1.50", "2.00", "3.00")],
    "label": [1, 0, -1],
}).replace_schema_metadata({"huggingface": json.dumps(classes)}), "table.parquet")
dense = {"type": 1, "size": None, "indices": None, "values": [1.0, 0.0, 2.0]}
sparse = {"type": 0, "size": 3, "indices": [1], "values": [3.0]}
pq.write_table(pa.table({"features": [dense, sparse], "label": [["a"], []]}), "spark.parquet")
