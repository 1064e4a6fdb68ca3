"""Scripts that run a design. They are the tested examples, pointed at the user's design and server."""

import io
import re
import zipfile
from pathlib import Path
from typing import NamedTuple

from fastdash.design import Design
from fastdash.paths import ASSETS

DESIGN_FILE = "design.toml"
_EXAMPLES = ASSETS / "examples"
_USUAL_URL, _USUAL_FOLDER = "http://127.0.0.1:5006", "fastdash-data"


class Language(NamedTuple):
    example: str
    script: str  # the name that the user gets it under
    clients: dict[str, Path]


LANGUAGES = {
    "Python": Language("python_example.py", "experiment.py", {}),
    "PsychoPy": Language(
        "psychopy_example.py", "experiment.py", {"fastdash_client.py": Path(__file__).parents[1] / "client.py"}
    ),
    "Matlab": Language("matlab_example.m", "experiment.m", {}),
    "JavaScript": Language(
        "jspsych_example.html", "experiment.html", {"fastdash_client.js": _EXAMPLES / "fastdash_client.js"}
    ),
}


def snippet(language: str, url: str = _USUAL_URL, folder: Path = Path(_USUAL_FOLDER)) -> str:
    """It reads the design from a file beside it, and reaches the server at `url` or writes to its `folder`."""
    text = (_EXAMPLES / LANGUAGES[language].example).read_text(encoding="utf-8")
    text = re.sub(r"""(["'])csf\1""", rf"\1{DESIGN_FILE}\1", text).replace(_USUAL_URL, url)
    quoted = re.sub(r'(["\\])', r"\\\1", folder.as_posix()).replace("%", "%%")  # it stands in a strftime format
    return text.replace(f'"{_USUAL_FOLDER}/', f'"{quoted}/')


def bundle(design: Design, language: str, script: str) -> bytes:
    """A zip file of the design, a script, and the client that it needs."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(DESIGN_FILE, design.to_toml())
        archive.writestr(LANGUAGES[language].script, script)
        for name, path in LANGUAGES[language].clients.items():
            archive.writestr(name, path.read_bytes())
    return file.getvalue()
