"""Whether exported models agree with `predict` where ECA is not installed, and how fast both are.

    python -m venv bare && bare/bin/pip install onnxruntime
    python tests/benchmarks/export.py bare/bin/python plugins TABLE
    python tests/benchmarks/export.py bare/bin/python models TABLE...

``plugins`` fits every exportable plugin with its defaults, and ``models`` the default search, on
half of the rows; the other half is compared. Times are for one row.
"""

import argparse
import json
import os
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from corpus import halves
from export_runner import milliseconds
from threadpoolctl import threadpool_limits

import eca_core

MOST_ROWS = 300


def plugins(table, folder, _):
    from eca_core.export import serialize, trace
    from eca_core.registry import list_plugins
    from eca_core.tracing import Traced

    train, test = halves(table)
    X, new = (np.ascontiguousarray(half.X[:MOST_ROWS], float) for half in (train, test))
    y = np.unique_inverse(train.y[:MOST_ROWS]).inverse_indices
    rows = Traced.input(X.shape[1])
    for info in list_plugins():
        if info.available and info.exportable:
            plugin, name = info.cls(), f"{info.kind} {info.name}"
            if "random_state" in plugin.get_params():
                plugin.set_params(random_state=0)
            output = trace(plugin.fit(X, y), rows)
            outputs, case = {"values": output.port}, {"X": new}
            if info.kind == "classifier":
                outputs = {"labels": output.argmax(axis=1).port} | outputs
                case |= {"labels": plugin.predict(new), "values": plugin.predict_proba(new)}
            else:
                apply = plugin.predict if info.kind == "regressor" else plugin.transform
                case["values"] = apply(new)
            (folder / f"{name}.onnx").write_bytes(serialize(rows.port, outputs, {}))
            np.savez(folder / f"{name}.npz", **case)
            yield name, {}


def models(table, folder, options):
    train, test = halves(table)
    estimator = eca_core.ECARegressor if train.regression else eca_core.ECAClassifier
    model = estimator(max_evaluations=options.evaluations, random_state=0)
    yield exported(model.fit(*train), test.X[:MOST_ROWS], folder / name_of(table))


def exported(model, X, stem):
    import onnx

    model.to_onnx(stem.with_suffix(".onnx"))
    metadata = {entry.key: entry.value for entry in onnx.load(f"{stem}.onnx").metadata_props}
    codes = {
        name: X[name].map({category: code for code, category in enumerate(categories)})
        for name, categories in json.loads(metadata["categories"]).items()
    }
    values = getattr(model, "predict_proba", model.predict)(X)
    numbers = np.ascontiguousarray(X.assign(**codes), float)
    np.savez(stem.with_suffix(".npz"), X=numbers, labels=model.predict(X), values=values)
    facts = {"members": len(model.estimators_), "columns": X.shape[1]}
    return stem.name, facts | {"predict ms": milliseconds(model.predict, X[:1])}


def name_of(table):
    return Path(table).name.split(".")[0]


def run(*command):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    return json.loads(subprocess.check_output(list(map(str, command)), env=environment))


def main(options):
    cases = {"plugins": plugins, "models": models}[options.cases]
    runner, results = Path(__file__).with_name("export_runner.py"), {}
    for table in options.tables:
        with tempfile.TemporaryDirectory() as folder:
            facts = dict(cases(table, Path(folder), options))
            found = run(options.python, runner, folder, *["--timed"] * (cases is not plugins))
        results |= {name: facts[name] | found[name] for name in facts}
    table = pd.DataFrame.from_dict(results, orient="index")
    print(table.to_markdown(floatfmt=".3g"))
    print(f"\n{len(table)} files; the largest gap is {table['largest gap'].max():.2g}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("python", help="an interpreter that has onnxruntime, and not ECA")
    parser.add_argument("cases", choices=["plugins", "models"])
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--evaluations", type=int, default=40)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        main(arguments)
