"""Draw the pictures of docs/gallery.md: every bundled transform, with unseen rows marked.

    python docs/scripts/gallery.py

It needs the extras `torch` and `umap`.
"""

import math
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import load_digits, make_swiss_roll
from threadpoolctl import threadpool_limits

from eca_plugins import declare_plugins

IMAGES = Path(__file__).parents[1] / "images"
COLUMNS = 8
TRAINING_ROWS, UNSEEN_ROWS = 600, 60


def swiss_roll():
    """Rows, labels and colours. The labels are six bands of equal size along the roll."""
    X, position = make_swiss_roll(TRAINING_ROWS + UNSEEN_ROWS, random_state=0)
    share = position.argsort().argsort() / len(X)
    # The first two features show the spiral. At its full width, so few rows would be too sparse:
    # neighbours would bridge its turns.
    return (
        X[:, [0, 2, 1]] * [1, 1, 0.6],
        (6 * share).astype(int),
        colormaps["turbo"](0.05 + 0.9 * share),
    )


def digits():
    """Rows, labels and colours."""
    X, y = load_digits(n_class=6, return_X_y=True)
    kept = np.random.default_rng(0).permutation(len(X))[: TRAINING_ROWS + UNSEEN_ROWS]
    return X[kept], y[kept], colormaps["tab10"](y[kept])


def embed(declaration, X, y):
    """All rows in the plane, by a transform with its defaults that has seen only the first."""
    transform = resolve_name(declaration.target)()
    wanted = {"n_components": 2, "random_state": 0}
    transform.set_params(**{name: wanted[name] for name in wanted.keys() & transform.get_params()})
    transform.fit(X[:TRAINING_ROWS], y[:TRAINING_ROWS])
    plane = np.vstack([transform.embedding_, transform.transform(X[TRAINING_ROWS:])])
    return declaration.name + " (S)" * transform.supervised, plane


def draw(panels, colors, path):
    rows = math.ceil(len(panels) / COLUMNS)
    figure = Figure(figsize=(1.7 * COLUMNS, 1.8 * rows), dpi=100, layout="constrained")
    for index, (title, plane) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, COLUMNS, index, xticks=[], yticks=[])
        axes.set_title(title, fontsize=10, pad=3)
        axes.spines[:].set_color("0.8")
        seen, unseen = np.split(plane[:, :2], [TRAINING_ROWS])
        axes.scatter(*seen.T, s=5, c=colors[:TRAINING_ROWS], linewidths=0)
        axes.scatter(*unseen.T, s=18, c=colors[TRAINING_ROWS:], edgecolors="black", linewidths=0.7)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    # A palette makes the file a third of the size.
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    picture.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def main():
    transforms = [plugin for plugin in declare_plugins() if plugin.kind == "transform"]
    learners = [plugin for plugin in transforms if plugin.name != "identity"]
    for load, shown in (swiss_roll, transforms), (digits, learners):
        X, y, colors = load()
        panels = [embed(declaration, X, y) for declaration in shown]
        draw(panels, colors, IMAGES / f"gallery_{load.__name__}.png")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
