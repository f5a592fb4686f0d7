"""Puts figures before the user: under a notebook's cell, or in a window where there is a screen."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from matplotlib import pyplot
from matplotlib.figure import Figure

from pybench.suite.plots.style import house_style


def show(drawings: Iterable[Callable[[], Figure]]) -> list[Figure]:
    # The backend is chosen first, so that its settings are not undone with ours.
    pyplot.get_backend()
    with house_style():
        figures = [draw() for draw in drawings]
        for figure in figures:
            figure.draw_without_rendering()  # ticks take the settings of their first draw
    for figure in figures:
        _hand_to_pyplot(figure)
    if figures[0].canvas.required_interactive_framework:
        pyplot.show()
    return figures


def _hand_to_pyplot(figure: Figure) -> None:
    existing: Any = lambda **_: figure  # noqa: E731 - pyplot takes a class, and has no way to adopt a figure
    pyplot.figure(FigureClass=existing)
    if "inline" in pyplot.get_backend():
        vars(figure)["_ipython_display_"] = partial(_display_once, figure)


def _display_once(figure: Figure) -> None:
    """Jupyter shows a cell's value and also its open figures, which would be this one twice."""
    ipython = sys.modules["IPython"]
    pyplot.close(figure)
    hook = vars(figure).pop("_ipython_display_")
    try:
        ipython.display.display(figure)
    finally:
        vars(figure)["_ipython_display_"] = hook
