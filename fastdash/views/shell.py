"""The frame of every page, and the few containers that pages are made of."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import panel as pn
import panel_material_ui as pmui
from markupsafe import escape
from panel.custom import JSComponent

from fastdash.views import markup
from fastdash.views.markup import tag

PAGES = {"Live": "/", "Monitor": "/monitor", "Tune": "/tune", "Compare": "/compare", "Learn": "/learn"}
FIELD = {"size": "small", "sizing_mode": "stretch_width", "margin": (7, 4)}  # for inputs and selects

_COMMON = {
    "typography": {"fontSize": 12.5, "button": {"textTransform": "none"}},
    "shape": {"borderRadius": 6},
    "components": {
        "MuiButton": {"defaultProps": {"disableElevation": True}},
        "MuiButtonBase": {"styleOverrides": {"root": {"&.Mui-focusVisible": {"outline": "2px solid #e69f00"}}}},
        "MuiSelect": {"styleOverrides": {"select": {"padding": "8.5px 32px 8.5px 14px !important"}}},  # as text boxes
        # Or a button's help would replace its name, and catch the clicks that are meant for its neighbour.
        "MuiTooltip": {"defaultProps": {"describeChild": True, "disableInteractive": True}},
    },
}
_PALETTES = {
    "light": {"primary": {"main": "#1f66b8"}, "background": {"default": "#f1f3f6", "paper": "#ffffff"}},
    "dark": {
        "primary": {"main": "#7db5f5"},
        "background": {"default": "#0f1319", "paper": "#191f28"},
        "default": {"dark": "#9aa4b2"},  # of small icon buttons
    },
}
_FRAME = {
    "& .header": {"background": "#1b2636", "boxShadow": "none", "color": "#fff"},
    "& .MuiToolbar-root": {"minHeight": "48px !important"},
    "& .title": {"fontSize": "18px"},
    "& .main": {"backgroundColor": "background.default"},
}
_CARD = {
    "background": "var(--mui-palette-background-paper)",
    "border": "1px solid var(--mui-palette-divider)",
    "border-radius": "8px",
    "padding": "10px 12px",
    "min-width": "0",
}

pn.extension(reconnect=True, notifications=True, disconnect_notification="The connection to fastdash is lost.")


class PageHabits(JSComponent):
    """Light or dark: as the system has it until the user chooses, and then the same on every page.

    It also lets the keyboard open a drop-down list, which panel-material-ui 0.16 does not, and lays out again
    any plot that Panel 1.12 has left at its size from before the text around it arrived.
    """

    _esm = """
    export function render({view}) {
      const page = view.root.model_proxy
      const chosen = /fastdash-theme=/.test(document.cookie) || /[?&]theme=/.test(location.search)
      page.on("dark_theme", () => {
        const theme = page.dark_theme ? "dark" : "light"
        document.cookie = `fastdash-theme=${theme}; path=/; max-age=31536000; samesite=strict`
      })
      if (!chosen && matchMedia("(prefers-color-scheme: dark)").matches) {
        const darken = () => { page.dark_theme = true }
        view.model.document.is_idle ? darken() : view.model.document.idle.connect(darken)
      }
      document.addEventListener("keydown", event => {
        const [target] = event.composedPath()
        if (["Enter", " ", "ArrowDown"].includes(event.key) && target.matches(".MuiSelect-select")) target.click()
      })
      const stale = ({model, layout, bbox}) => model.type == "Figure" && bbox.height > 0 && layout &&
        Math.abs(layout.bbox.height - bbox.height) + Math.abs(layout.bbox.width - bbox.width) > 2
      setInterval(() => [...view.owner.all_views()].find(stale)?.compute_layout(), 400)
    }
    """


def frame(name: str, main: Sequence[Any], sidebar: Sequence[Any] = (), **options: Any) -> pmui.Page:
    """The page called `name` in the navigation. `options` go to `pmui.Page`."""
    links = (tag("a", title, href=url, aria_current="page" if title == name else None) for title, url in PAGES.items())
    dark = (pn.state.session_args.get("theme", [b""])[0].decode() or pn.state.cookies.get("fastdash-theme")) == "dark"
    page = pmui.Page(
        title="fastdash",
        meta_title=f"{name} · fastdash",
        header=[html(tag("nav", *links, aria_label="Pages")), PageHabits(margin=0)],
        main=list(main),
        sidebar=list(sidebar),
        dark_theme=dark,
        theme_config={mode: {**_COMMON, "palette": palette} for mode, palette in _PALETTES.items()},
        sx=_FRAME,
        busy_indicator=None,
        **{"sidebar_width": 330, **options},
    )
    with pn.util.edit_readonly(page):
        page.busy = False  # it follows a process-wide flag, which would keep every closed page alive and working
    pn.state.on_session_destroyed(_forget)
    return page


def every(milliseconds: int, callback: Callable[[], Any]) -> None:
    """Not before the page has loaded: Panel drops the changes that are made while it does."""
    pn.state.onload(lambda: pn.state.add_periodic_callback(callback, milliseconds))


def _forget(context: Any) -> None:
    """Panel never drops a tab's notification area from its register, and through it would keep the whole tab."""
    for ref, (_, _, document, _) in list(pn.state._views.items()):
        if document is context._document:
            del pn.state._views[ref]


class html(pn.pane.HTML):
    """A pane whose `object` is shown as plain text, unless it is `Markup` (see `markup.tag`)."""

    priority = None  # never chosen by `pn.panel`

    def __init__(self, content: object = "", **options: Any) -> None:
        defaults = {"margin": 0, "sizing_mode": "stretch_width", "disable_math": True, "stylesheets": [markup.CSS]}
        super().__init__(content, **(defaults | options))

    def _transform_object(self, obj: object) -> dict[str, Any]:
        return super()._transform_object(str(escape(obj or "")))


def heading(title: str, help: str = "") -> html:
    return html(tag("h2", title, " ", tag("small", help)))


def card(*objects: Any, title: str = "", help: str = "", **options: Any) -> pn.Column:
    defaults = {"sizing_mode": "stretch_width", "margin": 5, "styles": _CARD | options.pop("styles", {})}
    return pn.Column(*([heading(title, help)] if title else []), *objects, **(defaults | options))


def row(*objects: Any, **options: Any) -> pn.Row:
    return pn.Row(*objects, **({"sizing_mode": "stretch_width"} | options))


def column(*objects: Any, **options: Any) -> pn.Column:
    return pn.Column(*objects, **({"sizing_mode": "stretch_width"} | options))


class Folds(pn.viewable.Viewer):
    """Titled sections whose widgets are made only when they are opened, which keeps a page quick to load."""

    def __init__(self, sections: dict[str, Callable[[], Iterable[Any]]], opened: Iterable[str] = ()) -> None:
        super().__init__()
        self._makers = sections
        self._bodies = {title: column() for title in sections}
        self._made: set[str] = set()
        self._view = pmui.Accordion(
            *self._bodies.items(),
            active=[list(sections).index(title) for title in opened],
            disable_gutters=True,
            elevation=0,
            square=True,
            margin=0,
            sizing_mode="stretch_width",
            title_variant="subtitle2",
            sx={"borderTop": 1, "borderColor": "divider", "&::before": {"display": "none"}}
            | {
                "& .MuiAccordionSummary-root": {"minHeight": 34},
                "& .MuiAccordionSummary-content": {"my": "5px !important"},
            },
        )
        self._view.param.watch(lambda _: self._fill(), "active")
        self._fill()

    def __panel__(self) -> pmui.Accordion:
        return self._view

    def open(self, title: str) -> None:
        self._view.active = sorted({*self._view.active, list(self._makers).index(title)})

    def remake(self, *titles: str) -> None:
        """Make these sections afresh: now if they are open, or else when they next are."""
        self._made -= set(titles)
        self._fill()

    def _fill(self) -> None:
        for i, (title, make) in enumerate(self._makers.items()):
            if i in self._view.active and title not in self._made:
                self._made.add(title)
                self._bodies[title].objects = list(make())
