"""The places that `fit` is called from, and the threads that it may use there."""

import os
import textwrap
from importlib.util import find_spec

import pytest
from joblib.externals.loky import get_reusable_executor
from sklearn.model_selection import cross_val_score

from tests.execution.processes import output_of, script
from tests.execution.tasks import PATIENCE, ROOT
from tests.faults.searches import X, search, y


def test_workers_start_inside_the_workers_of_cross_val_score():
    isolated = search(max_evaluations=8, candidate_timeout=PATIENCE)
    try:
        scores = cross_val_score(isolated, X, y, cv=2, n_jobs=2, error_score="raise")
    finally:
        get_reusable_executor(reuse=True).shutdown()
    assert scores.tolist() == cross_val_score(search(max_evaluations=8), X, y, cv=2).tolist()


def test_a_notebooks_own_class_runs_in_a_worker(tmp_path):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    source = f"""
        import os
        from tests.faults.plugins import Centroid
        from tests.faults.searches import X, search, y

        class Mine(Centroid):
            def _fit(self, X, y):
                self.process_ = os.getpid()
                super()._fit(X, y)

        model = search(classifiers=[Mine], max_evaluations=3, candidate_timeout={PATIENCE})
        fitted = model.fit(X, y).best_pipeline_[-1]
        type(fitted) is Mine, fitted.process_ != os.getpid(), model.score(X, y) > 0.8
    """
    cell = nbformat.v4.new_code_cell(textwrap.dedent(source))
    client = nbclient.NotebookClient(
        nbformat.v4.new_notebook(cells=[cell]), timeout=PATIENCE, startup_timeout=PATIENCE
    )
    client.execute(env=os.environ | {"PYTHONPATH": str(ROOT), "IPYTHONDIR": str(tmp_path)})
    assert [output["data"]["text/plain"] for output in cell.outputs] == ["(True, True, True)"]


@pytest.mark.skipif(not (find_spec("numba") and find_spec("torch")), reason="needs the extras")
def test_in_process_every_library_gets_one_thread_and_then_its_own_number_back(tmp_path):
    source = """
        import torch
        from threadpoolctl import threadpool_info, threadpool_limits
        from tests.faults.plugins import Centroid
        from tests.faults.searches import X, search, y

        def threads():
            import numba  # for the first time inside a candidate

            pools = (pool["num_threads"] for pool in threadpool_info())
            return {numba.get_num_threads(), torch.get_num_threads(), *pools}

        class Counts(Centroid):
            def _fit(self, X, y):
                seen.update(threads())
                super()._fit(X, y)

        seen = set()
        torch.set_num_threads(2)
        threadpool_limits(2)
        search(classifiers=[Counts], max_evaluations=2).fit(X, y)
        print(seen, threads())
    """
    with script(tmp_path, source, OMP_NUM_THREADS="2", NUMBA_NUM_THREADS="2") as process:
        assert output_of(process) == "{1} {2}"
