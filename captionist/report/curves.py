"""Training curves as SVG."""

import io
from collections.abc import Mapping

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

STYLE = {
    "svg.hashsalt": "captionist",  # Without a fixed salt, the same curve would get other ids and bytes in each run.
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c9ccd6",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "#eceef3",
    "xtick.color": "#5d6475",
    "ytick.color": "#5d6475",
    "axes.labelcolor": "#5d6475",
    "legend.frameon": False,
}


def curve(history: pd.DataFrame, lines: Mapping[str, str], kept_epoch: int) -> str:
    """`lines` maps one or two columns to their labels."""
    with mpl.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure((3.6, 2.3), layout="constrained")
        axes = figure.subplots()
        axes.axvline(kept_epoch, color="#9aa0b0", linestyle=":", linewidth=1)
        for (column, label), colour in zip(lines.items(), ("#9aa0b0", "#3f4bd1"), strict=True):
            axes.plot(
                history["epoch"],
                history[column],
                "o-" if len(history) < 30 else "-",
                color=colour,
                label=label,
                markersize=3,
            )
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axes.legend()
        file = io.StringIO()
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return file.getvalue()[file.getvalue().index("<svg") :]
