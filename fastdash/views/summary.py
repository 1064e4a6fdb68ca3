"""A track's results in words and tables, for Live and the report."""

from markupsafe import Markup

from fastdash.views import markup
from fastdash.views.markup import number, tag
from fastdash.views.plots import Scene

MOST_ROWS = 40


def estimates(scene: Scene) -> Markup:
    """The parameters, and then a classic procedure's own threshold at each x."""
    truths = ["Truth"] * bool(scene.observer)
    rows = []
    for name, e in list(scene.estimate.parameters.items())[:MOST_ROWS]:
        title = tag("span", name, title=scene.model.meaning(name) if name in scene.model.priors else None)
        moments = f"{'log10 ' * (e.scale == 'log10')}{_to_match(e.mean, e.sd)} ± {_to_match(e.sd, e.sd)}"
        spread = [_interval(e.low, e.high), moments] if e.sd else ["fixed", ""]
        rows.append([title, number(e.value), *spread, *(number(scene.truth(name)) for _ in truths)])
    tables = markup.table(["Parameter", "Estimate", "95% interval", "Mean ± SD", *truths], rows) if rows else Markup()
    if len(scene.levels) > 1 or (scene.levels and not rows):
        rows = [
            [number(at["x"]), at["trials"], number(at["value"]), _interval(at["low"], at["high"])]
            for at in scene.levels[:MOST_ROWS]
        ]
        tables += markup.table(["Track at x", "Trials", "Threshold", "95% interval"], rows)
    return tables


def verdict(scene: Scene) -> Markup:
    """The test of fit."""
    if scene.posterior is None:
        why = "this procedure fits none" if scene.design.runnable else "its Python code is not in the file"
        return markup.notice(f"The function cannot be tested here: {why}.", "info")
    if scene.fit is None:
        return markup.notice("The test of fit needs trials at two or more values of x.", "info")
    p = scene.fit.p_value
    test = f"(test of fit: p {'< 0.001' if p < 0.001 else f'= {p:.2g}'})"
    if p < 0.05:
        return markup.notice(f"The trials stray from this function more than chance would have it {test}.")
    return markup.notice(f"The trials agree with this function {test}.", "success")


def _interval(low: float | None, high: float | None) -> str:
    return "–" if low is None or high is None else f"{number(low)} to {number(high)}"


def _to_match(value: float, sd: float) -> str:
    """To the third digit of the SD at most, and the second at least."""
    exponent = int(f"{sd:e}".partition("e")[2] or 0)
    places = max(3 if -2 <= exponent < 0 else 1 - exponent, 0)
    return f"{value:.{places}f}".replace("-", "−") if places < 9 else number(value, 6)
