"""The protocol that every benchmark on real data shares: the paper's stratified half split."""

from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import LabelEncoder


def tables_in(folder):
    """Each CSV table in a folder, by name."""
    return {path.name.split(".")[0]: path for path in sorted(Path(folder).glob("*.csv*"))}


def load(path):
    """The features, and the label-encoded column ``class``."""
    table = pd.read_csv(path)
    y = LabelEncoder().fit_transform(table.pop("class"))
    return table.to_numpy(float), y


def split(path, seed):
    """``X_train, X_test, y_train, y_test``."""
    X, y = load(path)
    return train_test_split(X, y, test_size=0.5, stratify=y, random_state=seed)
