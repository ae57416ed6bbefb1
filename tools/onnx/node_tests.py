"""Runs ONNX's own node tests in isobit, within their tolerance.

    python3 -m venv build/venv && build/venv/bin/pip install -r tests/requirements.txt
    cmake --preset native && cmake --build build/native --target isobit_shared
    build/venv/bin/python tools/onnx/node_tests.py                  # All, with counts.
    build/venv/bin/python tools/onnx/node_tests.py Resize GRU       # These operators, case by case.
    build/venv/bin/python tools/onnx/node_tests.py test_pad_edge --keep build/cases
    build/venv/bin/python tools/onnx/node_tests.py --write          # docs/onnx-operators.md

Each case is run and traced twice: as ONNX gives it, and with all inputs but the first as constants.
The exit status is 1 after a wrong answer, a crash, any error but a refusal, or fewer passes than
the docs claim.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from isolation import map_isolated
from node_cases import Case, all_cases, with_constants
from node_report import (
    EXPLANATIONS,
    Outcome,
    Verdict,
    classify_refusal,
    documented_passes,
    write_table,
)
from runners import Array, crc32, isobit, order_inputs


def describe_mismatch(actual: Array, expected: Array, case: Case) -> str | None:
    if actual.shape != expected.shape or actual.dtype != expected.dtype:
        return f"{actual.dtype}{list(actual.shape)}, not {expected.dtype}{list(expected.shape)}"
    if actual.dtype.kind == "f":
        wrong = np.flatnonzero(~np.isclose(actual, expected, case.rtol, case.atol, equal_nan=True))
    else:
        wrong = np.flatnonzero(actual != expected)
    if len(wrong) == 0:
        return None
    return (
        f"{len(wrong)} of {actual.size} values are off, first at {wrong[0]}: "
        f"{actual.flat[wrong[0]]!s}, not {expected.flat[wrong[0]]!s}"
    )


def try_model(case: Case, file: bytes) -> Outcome:
    try:
        with isobit.Model(file) as model:
            inputs = order_inputs(model, case.inputs)
            outputs = model.run(inputs)
            traced = {entry.name: entry.crc32 for entry in model.trace(inputs)}
    except isobit.IsobitError as error:
        return Outcome(
            Verdict.REFUSED if error.code == "UNSUPPORTED" else Verdict.WRONG, str(error)
        )
    for info, actual, expected in zip(model.outputs, outputs, case.outputs, strict=True):
        where = f"output {info.name}"
        if miss := describe_mismatch(actual, expected, case):
            return Outcome(Verdict.WRONG, f"{where}: {miss}")
        if info.name in traced and traced[info.name] != crc32(actual):
            return Outcome(Verdict.WRONG, f"{where}: the trace has other bits than the run")
    return Outcome(Verdict.PASSED)


def try_case(case: Case) -> Outcome:
    original = try_model(case, case.model)
    if original.verdict == Verdict.WRONG or len(case.inputs) < 2:
        return original
    constant = try_model(case, with_constants(case))
    if constant.verdict == Verdict.WRONG:
        return Outcome(Verdict.WRONG, f"with constant inputs: {constant.detail}")
    if original.verdict == Verdict.REFUSED and constant.verdict == Verdict.PASSED:
        return Outcome(Verdict.NEEDS_CONSTANTS, original.detail)
    if original.verdict == Verdict.PASSED and constant.verdict == Verdict.REFUSED:
        return Outcome(Verdict.WRONG, f"refused only with constant inputs: {constant.detail}")
    return original


def explain(case: Case, outcome: Outcome) -> Outcome:
    if "values are off" in outcome.detail and case.name in EXPLANATIONS:
        return Outcome(Verdict.EXPLAINED, EXPLANATIONS[case.name])
    return outcome


def keep(case: Case, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    (directory / f"{case.name}.onnx").write_bytes(case.model)
    (directory / f"{case.name}.constant.onnx").write_bytes(with_constants(case))
    for kind, arrays in ("in", case.inputs.values()), ("out", case.outputs):
        for index, array in enumerate(arrays):
            if isinstance(array, np.ndarray):
                np.save(directory / f"{case.name}.{kind}{index}.npy", array)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="of operators or cases; by default all")
    parser.add_argument("--write", action="store_true", help="rewrite docs/onnx-operators.md")
    parser.add_argument("--keep", type=Path, help="a directory to save the chosen cases in")
    arguments = parser.parse_args()
    names = set(arguments.names)
    if names and arguments.write:
        parser.error("--write needs all the cases")
    cases = [case for case in all_cases() if not names or names & {case.operator, case.name}]
    if unknown := names - {name for case in cases for name in (case.operator, case.name)}:
        parser.error(f"ONNX has no test of {', '.join(sorted(unknown))}")

    tried = map_isolated(try_case, cases, lambda cause: Outcome(Verdict.WRONG, f"crashed: {cause}"))
    outcomes = [explain(case, outcome) for case, outcome in zip(cases, tried, strict=True)]
    reasons: Counter[str] = Counter()
    for case, outcome in zip(cases, outcomes, strict=True):
        if arguments.keep:
            keep(case, arguments.keep)
        if names or outcome.verdict == Verdict.WRONG:
            print(f"{case.name}: {outcome.verdict}{': ' if outcome.detail else ''}{outcome.detail}")
        if outcome.verdict == Verdict.REFUSED:
            reasons[classify_refusal(case, outcome).kind] += 1
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    for verdict in Verdict:
        print(f"{verdicts[verdict]:6} {verdict}")
        if verdict == Verdict.REFUSED:
            print("".join(f"{n:12} for {kind}\n" for kind, n in reasons.most_common()), end="")
    print(f"{len(cases):6} in all")
    if verdicts[Verdict.WRONG]:
        return 1
    if arguments.write:
        write_table(cases, outcomes)
    passes = verdicts[Verdict.PASSED] + verdicts[Verdict.NEEDS_CONSTANTS]
    if not names and passes < documented_passes():
        print(f"docs/onnx-operators.md says that {documented_passes()} pass")
        return 1
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
