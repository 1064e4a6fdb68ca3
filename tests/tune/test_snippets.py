import io
import subprocess
import sys
import zipfile

import pytest

from fastdash import Design, Session
from fastdash.storage.snippets import LANGUAGES, bundle, snippet

DESIGN = Design.load("discounting").replace(name="Mine", stop={"trials": 4})


def test_the_python_bundle_runs_into_the_data_folder(tmp_path):
    folder = tmp_path / "100% data"
    zipfile.ZipFile(io.BytesIO(bundle(DESIGN, "Python", snippet("Python", folder=folder)))).extractall(tmp_path)
    subprocess.run([sys.executable, "experiment.py"], cwd=tmp_path, check=True)
    (session,) = map(Session.read, folder.glob("*.jsonl"))
    assert (session.design, session.count) == (DESIGN, 4)


@pytest.mark.parametrize("language", [name for name in LANGUAGES if name != "Python"])
def test_each_script_names_the_design_the_server_and_its_client(language):
    script = snippet(language, "http://localhost:7000")
    files = zipfile.ZipFile(io.BytesIO(bundle(DESIGN, language, script))).namelist()
    assert "design.toml" in script and "csf" not in script
    assert "http://localhost:7000" in script and "5006" not in script
    assert ("fastdash_client" in script) == any(name.startswith("fastdash_client") for name in files)
