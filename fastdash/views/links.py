"""Addresses that carry a design or a simulated state from page to page, and onto slides."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import panel as pn

from fastdash.design import Design, presets
from fastdash.errors import InputError

MAX_PACKED = 16_000  # characters. Servers refuse addresses not much longer.
_MAX_UNPACKED = 1_000_000


def live_link(
    design: Design | str,
    truth: Mapping[str, float] | None = None,
    seed: int | None = None,
    trial: int = 0,
    *,
    observer: Design | str | None = None,
    changes: list[Any] | None = None,
) -> str:
    """Live, after `trial` trials of `Observer(observer or design, truth, seed).run(Session(design, seed=seed))`.

    `changes` are edits made on the way, as Live writes them.
    """
    query = {
        "design": _design_word(design),
        "observer": observer and _design_word(observer),
        "truth": truth and ",".join(f"{name}:{float(value)!r}" for name, value in truth.items()),
        "seed": None if seed is None else str(seed),
        "trial": trial,
        "changes": changes and pack(changes),
    }
    return "/?" + urlencode({key: value for key, value in query.items() if value}, safe=":,")


def watch_link(session_id: str) -> str:
    return "/?" + urlencode({"session": session_id})


def tune_link(design: Design | str) -> str:
    return "/tune?" + urlencode({"design": _design_word(design)})


def argument(name: str) -> str | None:
    """From the address that opened this page."""
    values = pn.state.session_args.get(name)
    return values[0].decode(errors="replace") if values else None


def linked_design(default: str = "csf") -> Design:
    """The design in the address that opened this page. Raises InputError if the link is damaged."""
    return read_design(argument("design") or default)


def read_design(word: str) -> Design:
    """Never a path: an address must not reach the server's files."""
    return Design.load(word) if word in presets() else Design.from_dict(unpack(word))


def pack(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"))
    word = base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")
    if len(word) > MAX_PACKED or len(text) > _MAX_UNPACKED:
        raise InputError("this design is too large for a link. Download the design file and upload it instead.")
    return word


def unpack(word: str) -> Any:
    try:
        return json.loads(zlib.decompressobj().decompress(base64.urlsafe_b64decode(word + "=="), _MAX_UNPACKED))
    except (ValueError, zlib.error, RecursionError):
        raise InputError("the link is damaged, or names no preset. Copy the whole link again.") from None


def _design_word(design: Design | str) -> str:
    design = Design.load(design)
    return next((name for name in presets() if Design.load(name) == design), None) or pack(design.to_dict())
