"""Where the charts and tables of a comparison, or of a paper, are laid out."""

import panel as pn
import panel_material_ui as pmui

from fastdash.schema import MAX_MAGNITUDE
from fastdash.simulation.charts import LABELS, Chart
from fastdash.simulation.measuring import CURVE
from fastdash.storage.tables import cells
from fastdash.views import charts, shell
from fastdash.views.compare.comparison import Shown

_FILL = {"sizing_mode": "stretch_both"}
_CURVE = "The threshold curve"
_MEASURES = {label: name for name, label in LABELS.items() if name not in ("bias", "coverage")}
_SMALL = {"Bias": "0 is best", "Coverage": "honest intervals hold 95%", "Calibration": "honest SDs follow the dashes"}


class _Canvas:
    """A place for a chart. The figure is made anew only when its axes change."""

    def __init__(self, least_height: int) -> None:
        self.pane = pn.pane.Bokeh(min_height=least_height, margin=0, **_FILL)
        self._plot: charts.ChartPlot | None = None

    def draw(self, chart: Chart) -> None:
        if self._plot and self._plot.axes == charts.axes(chart):
            self._plot.show(chart)
        else:
            self._plot = charts.ChartPlot(chart)
            self.pane.object = self._plot.figure

    def clear(self) -> None:
        if self._plot:
            self._plot.show(Chart("", "", "", []))


class ComparisonPanel:
    def __init__(self) -> None:
        self._quantity = pmui.Select(
            label="Estimate of",
            options={_CURVE: CURVE},
            description="The threshold curve, or a parameter.",
            **shell.FIELD,
        )
        self._measure = pmui.Select(
            label="Main chart", options=_MEASURES, description="What the large chart shows.", **shell.FIELD
        )
        self._precision = pmui.TextInput(
            label="RMS error wanted",
            description="The table gives the trials that each needs for it, with a 95% interval.",
            **shell.FIELD,
        )
        self._legend, self._table = shell.html(), shell.html(styles={"overflow-x": "auto"}, margin=(0, 4))
        self._canvases = main, *small = [_Canvas(200), *(_Canvas(170) for _ in _SMALL)]
        first = shell.card(self._legend, main.pane, title="Precision", help="bands are ± one standard error", **_FILL)
        choices = shell.row(self._quantity, self._measure), self._precision
        second = shell.card(*choices, self._table, title="Trials needed", sizing_mode="stretch_height", width=420)
        cards = (shell.card(c.pane, title=t, help=_SMALL[t], **_FILL) for c, t in zip(small, _SMALL, strict=True))
        self.view = shell.column(shell.row(first, second, **_FILL), shell.row(*cards, **_FILL), **_FILL)

    @property
    def wanted(self) -> tuple[str, str, float | None]:
        """The quantity, measure and precision."""
        text = self._precision.value.strip()
        precision = cells.number(text) or 0
        usable = 0 < precision <= MAX_MAGNITUDE
        self._precision.error_state = bool(text) and not usable
        self._precision.helper_text = "Type a number above 0, such as 0.05." * self._precision.error_state
        return self._quantity.value, self._measure.value, precision if usable else None

    def show(self, shown: Shown, quantities: list[str]) -> None:
        self._quantity.options = {_CURVE if name == CURVE else name: name for name in quantities}
        self._legend.object, self._table.object = charts.legend(*shown.charts), shown.table
        for canvas, chart in zip(self._canvases, shown.charts, strict=True):
            canvas.draw(chart)

    def clear(self, visible: bool) -> None:
        self.view.visible, self._legend.object, self._table.object = visible, "", ""
        for canvas in self._canvases:
            canvas.clear()


class PaperPanel:
    def __init__(self) -> None:
        self.view, self._table = shell.column(visible=False), shell.html()
        self._canvases: list[_Canvas] = []

    def show(self, shown: Shown) -> None:
        self._canvases = self._canvases or [_Canvas(200) for _ in shown.charts]
        self._table.object, pairs = shown.table, list(zip(self._canvases, shown.charts, strict=True))
        for canvas, chart in pairs:
            canvas.draw(chart)
        if not self.view.visible:
            cards = [shell.card(canvas.pane, title=chart.title, height=250) for canvas, chart in pairs]
            across = 2 if len(cards) == 4 else 3
            rows = (shell.row(*cards[i : i + across]) for i in range(0, len(cards), across))
            legend = shell.html(charts.legend(*shown.charts), margin=(4, 12))
            self.view.param.update(objects=[legend, *rows, shell.card(self._table, title="Claims")], visible=True)

    def clear(self) -> None:
        self.view.visible, self._canvases = False, []
