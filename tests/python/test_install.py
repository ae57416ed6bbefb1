"""pip installs the package in a new environment, where it runs a model outside the clone."""

import os
import venv
import zipfile

import pytest
from support import FASHION, ROOT, run

import isobit

pytestmark = pytest.mark.slow

PROGRAM = f"""
import importlib.metadata, sys, numpy as np, isobit
assert isobit._library.library._name.startswith(sys.prefix)
assert importlib.metadata.version("isobit") == isobit.__version__
(scores,) = isobit.Model("{FASHION}/model.tflite").run([np.load("{FASHION}/bag-1.in0.npy")])
assert scores.tobytes() == np.load("{FASHION}/bag-1.out0.npy").tobytes()
print(isobit.selftest())
"""


@pytest.fixture
def python(tmp_path):
    """Runs the interpreter of an empty environment, which must succeed."""
    venv.create(tmp_path / "venv", with_pip=True)
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "ISOBIT_LIBRARY")}

    def run_python(*arguments):
        result = run(tmp_path / "venv/bin/python", *arguments, cwd=tmp_path, env=environment)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run_python


def test_a_wheel_installs(python, tmp_path):
    python("-m", "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = tmp_path.glob("isobit-*-py3-none-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        others = [name for name in archive.namelist() if not name.endswith((".py", "/"))]
    assert "isobit/docs/models.md" in others
    others = [name for name in others if "dist-info" not in name and "/docs/" not in name]
    assert {name.split(".")[0] for name in others} == {
        "isobit/libisobit",
        "isobit/libisobit_audio",
        "isobit/libisobit_image",
        "isobit/py",
    }
    python("-m", "pip", "install", wheel)
    assert int(python("-c", PROGRAM)) == isobit.selftest()
    decode = "import isobit, sys; print(isobit.decode_image(sys.argv[1]).shape[:2])"
    assert python("-c", decode, ROOT / "models/fashion/pictures/bag-1.png") == "(28, 28)\n"
    assert python("-m", "isobit", "--version") == f"isobit {isobit.__version__}\n"
    installed = python("-m", "pip", "freeze").splitlines()
    assert sorted(line.split("==")[0].split()[0] for line in installed) == ["isobit", "numpy"]


def test_a_git_url_installs(python):
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()
    python("-m", "pip", "install", f"git+{ROOT.as_uri()}@{commit}")
    assert int(python("-c", PROGRAM)) == isobit.selftest()
