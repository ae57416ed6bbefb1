"""The outcomes of ONNX's node tests, and the docs page that lists them."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import onnx
from node_cases import Case

PAGE = Path(__file__).resolve().parents[2] / "docs/onnx-operators.md"
TYPES = {"float", "float16", "int8", "uint8", "int32", "int64", "bool"}

# How isobit refuses an operator itself, whatever its types and attributes.
OPERATOR_CAUSES = {
    "not supported",
    "this operator from outside the standard is not supported",
    "loops are not supported",
    "random operators have no one right answer",
}

# Cases whose expected result isobit does not give, on purpose.
EXPLANATIONS: dict[str, str] = {
    f"test_logsoftmax_small_log_probability_{dtype}_axis_{axis}_expanded{version}": (
        "the chain of nodes rounds 1 + {term} to 1, where the operator itself does not"
    )
    for dtype, term in (("float32", "3e-8"), ("float16", "9e-5"))
    for axis in (0, 1, -1)
    for version in ("", "_ver18")
} | dict.fromkeys(
    ("test_dft_inverse", "test_dft_inverse_opset19"),
    "the Nyquist bin's imaginary part is exactly 0, where the test expects a rounding error",
)
EXPLANATIONS["test_attention_4d_causal_fp16_expanded"] = (
    "the test rounds to float16 inside Softmax, which moves two results by 2 ULP"
)


class Verdict(StrEnum):
    PASSED = "passed"
    NEEDS_CONSTANTS = "passed once their parameters are constants"
    EXPLAINED = "explained"
    REFUSED = "refused"
    WRONG = "WRONG"


@dataclass
class Outcome:
    verdict: Verdict
    detail: str = ""


@dataclass
class Reason:
    kind: str
    names: list[str]


def list_unsupported_types(graph: onnx.GraphProto) -> list[str]:
    """The input and output types that isobit does not support."""
    names = set()
    for value in (*graph.input, *graph.output):
        kind = value.type.WhichOneof("value").removesuffix("_type")
        element = onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type).lower()
        names.add(element if kind == "tensor" else kind)
    return sorted(names - TYPES)


def get_cause(refusal: Outcome) -> str:
    return refusal.detail.partition("\n")[0].rpartition("): ")[2].partition(";")[0]


def unsupported_operators(refusal: Outcome) -> list[str]:
    if get_cause(refusal) not in OPERATOR_CAUSES:
        return []
    return sorted(set(re.findall(r"\(([\w.]+)\)", refusal.detail.partition("\n")[0])))


def classify_refusal(case: Case, refusal: Outcome) -> Reason:
    if types := list_unsupported_types(onnx.load_from_string(case.model).graph):
        return Reason("a type", types)
    if operators := unsupported_operators(refusal):
        return Reason("an operator", operators)
    return Reason("an attribute, an inner type or an opset", [get_cause(refusal)])


def lacks_operator(case: Case, outcome: Outcome) -> bool:
    """Whether the refusal is of the operator itself, and not of a type or an attribute."""
    return case.operator in unsupported_operators(outcome)


def operator_row(operator: str, results: list[tuple[Case, Outcome]]) -> str:
    counts = Counter(outcome.verdict for _, outcome in results)
    reasons = {
        name
        for case, outcome in results
        if outcome.verdict == Verdict.REFUSED
        for name in classify_refusal(case, outcome).names
    }
    passed = counts[Verdict.PASSED] + counts[Verdict.NEEDS_CONSTANTS]
    refused = counts[Verdict.REFUSED] or ""
    return f"| `{operator}` | {passed} | {refused} | {', '.join(sorted(reasons))} |"


def documented_passes() -> int:
    """How many cases the page says pass, if it describes the installed `onnx`."""
    page = PAGE.read_text() if PAGE.exists() else ""
    counts = re.findall(r"^\| Passed.* \| ([\d,]+) \|$", page, re.MULTILINE)
    return sum(int(n.replace(",", "")) for n in counts if f"`onnx` {onnx.__version__}," in page)


def write_table(cases: list[Case], outcomes: list[Outcome]) -> None:
    results = list(zip(cases, outcomes, strict=True))
    by_operator = defaultdict(list)
    for case, outcome in results:
        by_operator[case.operator].append((case, outcome))
    refused = {case.operator for case, outcome in results if lacks_operator(case, outcome)}
    running = by_operator.keys() - refused
    counts = Counter(outcome.verdict for outcome in outcomes)
    kinds = Counter(
        classify_refusal(*pair).kind for pair in results if pair[1].verdict == Verdict.REFUSED
    )
    explained = defaultdict(list)
    for case, outcome in results:
        if outcome.verdict == Verdict.EXPLAINED:
            explained[outcome.detail].append(f"`{case.name}`")
    lines = [
        "# ONNX operators",
        "",
        f"Results of the {len(cases):,} node tests of `onnx` {onnx.__version__}, within their"
        " own tolerance.",
        "`python tools/onnx/node_tests.py --write` writes this page, unless an answer is wrong.",
        "",
        "| Cases | Count |",
        "|---|---|",
        *(
            f"| {verdict.capitalize()} | {counts[verdict]:,} |"
            for verdict in (Verdict.PASSED, Verdict.NEEDS_CONSTANTS, Verdict.EXPLAINED)
            if counts[verdict]
        ),
        *(f"| Refused at load for {kind} | {count:,} |" for kind, count in kinds.most_common()),
        "",
        "## Operators that run",
        "",
        "The counts include the cases in which ONNX writes an operator out as simpler ones, which",
        "may need other operators or float64. An operator with no passes runs on isobit's types,",
        "which ONNX's tests of it do not use.",
        "",
        "| Operator | Passed | Refused | For |",
        "|---|---|---|---|",
        *(operator_row(operator, by_operator[operator]) for operator in sorted(running)),
        "",
        "## Operators that are refused",
        "",
        ", ".join(f"`{operator}`" for operator in sorted(refused)) + ".",
    ]
    if explained:
        lines += ["", "## Explained", "", "| Cases | Why isobit differs |", "|---|---|"]
        lines += [f"| {', '.join(names)} | {why} |" for why, names in explained.items()]
    PAGE.write_text("\n".join(lines) + "\n")
