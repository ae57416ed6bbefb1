"""Imports LiteRT and this checkout's isobit package for the other scripts."""

import sys
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bindings/python"))
import isobit
from isobit._compare.difference import measure_difference
from isobit._compare.peers import LiteRt
from isobit._files import Reference

__all__ = ["LiteRt", "get_installed_reference", "isobit", "measure_difference"]


def get_installed_reference() -> Reference:
    """The isobit reference that matches the installed LiteRT version."""
    installed = version("ai-edge-litert")
    known: dict[str, Reference] = {"2.3.0": "litert2.3", "1.2.0": "tf2.19"}
    if installed not in known:
        raise SystemExit(f"ai-edge-litert is {installed}; install 2.3.0, or 1.2.0 for tf2.19")
    return known[installed]
