"""Priors from pilots: choose sessions or upload tables, see what they suggest, and take it."""

import asyncio
from typing import Any

import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from fastdash.design import Design
from fastdash.errors import InputError
from fastdash.simulation.pilots import WIDEN, Pilot, fit_pilot, suggest_priors
from fastdash.storage.lab import Lab
from fastdash.storage.tables import TrialTable
from fastdash.views import markup, shell
from fastdash.views.editor.edits import written
from fastdash.views.editor.fields import write_value
from fastdash.views.markup import number, tag
from fastdash.views.plots.parameters import label
from fastdash.views.tune.state import Tuning
from fastdash.views.upload import TableUpload

MAX_PILOTS = 200
_HINT = (
    "Add pilots above. Each is fitted with this design, and the priors are centred on them and widened for new people."
)


class Pilots(pn.viewable.Viewer):
    def __init__(self, tuning: Tuning, lab: Lab) -> None:
        super().__init__()
        self._tuning, self._lab, self._asked = tuning, lab, 0
        self._tables: dict[str, TrialTable] = {}
        self._fits: dict[str, Pilot | InputError] = {}
        self._base = self._adopted = tuning.design  # what the fits are under, and the last suggestion taken
        self._suggested: Design | None = None
        about = "Sessions in the data folder. Type to search."
        self._sessions = pmui.MultiChoice(
            label="Pilot sessions", description=about, searchable=True, sizing_mode="stretch_width", margin=(7, 4)
        )
        self._upload = TableUpload(tuning.design, confirm="Add as pilots", several=True)
        about = "1 suits people just like the pilots. Raise it for a more varied group."
        self._widen = pmui.FloatInput(
            label="Widen by",
            value=WIDEN,
            start=1,
            end=10,
            step=0.25,
            description=about,
            size="small",
            width=130,
            margin=(10, 10, 0, 0),
        )
        self._use = pmui.Button(label="Use these priors", on_click=self._adopt, margin=(11, 10, 0, 0))
        clear = pmui.Button(label="Remove all pilots", variant="text", on_click=self._clear, margin=(11, 0, 0, 0))
        self._actions = shell.row(self._use, self._widen, clear, visible=False)
        self._outcome = shell.html(tag("p", _HINT, class_="muted"), styles={"overflow-x": "auto"})
        self._sessions.param.watch(self._update, "value")
        self._widen.param.watch(self._update, "value")
        self._upload.param.watch(self._uploaded, "table")
        tuning.when_at_rest(self._update)

    def __panel__(self) -> pn.Column:
        sources = shell.card(self._sessions, self._upload, title="Pilot data", help="Sessions, tables, or both")
        return shell.column(sources, shell.card(self._outcome, self._actions, title="Suggested priors"))

    def refresh(self) -> None:
        """List the sessions that are there now."""
        self._sessions.options = sorted({*self._lab.ids(), *self._sessions.value})

    async def _uploaded(self, event: Any) -> None:
        for who, table in event.new.by_participant().items():
            name = f"{self._upload.filename}: {who}" if who else self._upload.filename
            self._tables[name] = table
            self._fits.pop(name, None)
        await self._update(None)

    async def _clear(self, _: Any) -> None:
        self._tables, self._sessions.value = {}, []
        await self._update(None)

    def _adopt(self, _: Any) -> None:
        """The old priors are pinned, so that the change can be seen and undone."""
        if self._suggested:
            self._adopted = self._suggested
            self._tuning.param.update(pinned=self._tuning.pinned or self._tuning.design, design=self._suggested)
            self._use.disabled = True

    async def _update(self, _: Any) -> None:
        design = self._upload.design = self._tuning.design
        if design not in (self._base, self._adopted):  # pilots must not be refitted under priors that they gave
            self._base, self._fits = design, {}
        self._asked += 1
        asked, names, self._use.disabled = self._asked, [*self._sessions.value, *self._tables], True
        for done, name in enumerate(names[:MAX_PILOTS]):
            if name not in self._fits:
                self._outcome.object = tag("p", f"Fitting pilot {done + 1} of {len(names)}…", class_="muted")
                fit = await asyncio.to_thread(self._fit, self._base, name)
                if asked != self._asked:
                    return
                self._fits[name] = fit
        self._show({name: self._fits[name] for name in names[:MAX_PILOTS]}, len(names))

    def _fit(self, design: Design, name: str) -> Pilot | InputError:
        try:
            return fit_pilot(design, self._tables[name].data(design) if name in self._tables else self._lab.read(name))
        except InputError as error:
            return error

    def _show(self, fits: dict[str, Pilot | InputError], offered: int) -> None:
        base, good = self._base, {name: fit for name, fit in fits.items() if isinstance(fit, Pilot)}
        notes = [markup.notice(f"{name} is left out: {fit}", "error") for name, fit in fits.items() if name not in good]
        notes += [markup.notice(f"{name}: {alert.message}") for name, fit in good.items() for alert in fit.alerts]
        notes += [markup.notice(f"Only the first {MAX_PILOTS} pilots are used.")] * (offered > MAX_PILOTS)
        self._suggested = suggested = (
            suggest_priors(base, list(good.values()), self._widen.value or WIDEN) if good else None
        )
        self._actions.visible, self._use.disabled = bool(fits), suggested in (None, self._tuning.design)
        if suggested is None:
            self._outcome.object = Markup().join(notes) or tag("p", _HINT, class_="muted")
            return
        names = list(base.model.free)
        rows = [
            [who, fit.trials, *(f"{number(m)} ± {number(sd, 2)}" for m, sd in fit.moments.values())]
            for who, fit in good.items()
        ]
        for title, design, look in (("Prior so far", base, "span"), ("Suggested prior", suggested, "b")):
            priors = (design.model.priors[name] for name in names)
            rows.append(
                [tag(look, title), "", *(tag(look, f"{p.kind} [{write_value(written(p)[p.kind])}]") for p in priors)]
            )
        self._outcome.object = markup.table(
            ["Pilot", "Trials", *(label(base, n) for n in names)], rows
        ) + Markup().join(notes)
