"""Runs the files that ``export.py`` left in a folder. It needs NumPy and ONNX Runtime alone."""

import json
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np


def milliseconds(function, *arguments):
    """The median processor time of one call, over 15 batches of about 10 ms."""
    start = time.process_time()
    function(*arguments)
    calls, times = max(1, int(0.01 / (time.process_time() - start))), []
    for _ in range(15):
        start = time.process_time()
        for _ in range(calls):
            function(*arguments)
        times.append((time.process_time() - start) / calls)
    return 1e3 * float(np.median(times))


def compare(path, timed):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, case = onnxruntime.InferenceSession(path, options), np.load(path.with_suffix(".npz"))
    *labels, values = session.run(None, {"X": case["X"]})
    result = {
        "rows": len(values),
        "other labels": int(np.sum(labels[0] != case["labels"])) if labels else None,
        "largest gap": float(np.abs(values - case["values"]).max()),
        "MB": path.stat().st_size / 1e6,
    }
    if timed:
        result["ONNX ms"] = milliseconds(session.run, None, {"X": case["X"][:1]})
    return result


if __name__ == "__main__":
    if find_spec("eca_core"):
        sys.exit("This Python has ECA. Give one that has only onnxruntime.")
    files = sorted(Path(sys.argv[1]).glob("*.onnx"))
    print(json.dumps({path.stem: compare(path, "--timed" in sys.argv) for path in files}))
