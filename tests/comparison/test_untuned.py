"""The result says which contenders were tuned less than the others."""

from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.manifold import Isomap

from eca_core import ECAClassifier, Integer, compare


def test_contenders_without_ranges_or_a_free_dimension_are_named():
    contenders = {
        "plain": Isomap(),
        "ranged": (Isomap, {"n_neighbors": Integer(5, 30)}),
        "flat": PCA(2),
        "pca": "pca",
    }
    search = ECAClassifier(max_evaluations=2, classifiers="knn", cv=2, random_state=0)
    table = load_iris(return_X_y=True)
    result = compare(search, table, transforms=contenders, repeats=1, verbose=False)
    for text in result.summary(), result.methods, " ".join(result.warnings):
        assert "hyperparameters of 'plain', 'flat', so those were not tuned" in text
        assert "The dimension of 'flat' was not searched" in text
    assert not result.only(contenders=["ranged", "pca"]).warnings
