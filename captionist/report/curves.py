"""Training curves as SVG."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

GREY, BLUE = "#868da0", "#6470f0"  # These show on a light page and on a dark one.
STYLE = {
    "svg.hashsalt": "captionist",  # Without a fixed salt, the same curve would get other ids and bytes in each run.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": GREY,
    "grid.alpha": 0.2,
    "text.color": GREY,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "axes.labelcolor": GREY,
    "legend.frameon": False,
}


def curve(histories: Sequence[pd.DataFrame], lines: Mapping[str, str], kept_epoch: int) -> str:
    """`lines` maps two columns to their labels. Each member of the ensemble has its own history."""
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure((3.6, 2.3), layout="constrained")
        axes = figure.subplots()
        axes.axvline(kept_epoch, color=GREY, linestyle=":", linewidth=1)
        for (column, label), colour in zip(lines.items(), (GREY, BLUE), strict=True):
            for member, history in enumerate(histories):
                style: dict[str, Any] = {
                    "color": colour,
                    "markersize": 3,
                    "linewidth": 1.2,
                    "alpha": 0.55 if member else 1,
                }
                marks, name = "o-" if len(history) < 30 else "-", None if member else label
                axes.plot(history["epoch"], history[column], marks, label=name, gid=f"{column}-{member}", **style)
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axes.legend()
        file = io.StringIO()
        figure.savefig(
            file, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return file.getvalue()[file.getvalue().index("<svg") :]
