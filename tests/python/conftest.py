"""Keeps onnxruntime offline, and logs each skip where `npm test` counts them."""

import os

from support import ROOT

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def pytest_terminal_summary(terminalreporter):
    reasons = (report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    lines = (f"skipped python: {reason.removeprefix('Skipped: ')}\n" for reason in reasons)
    (ROOT / "build/python-skips.log").write_text("".join(lines))
