"""Analyse files on the CPU and on the GPU, and compare verdicts and time: `make gpu FILES=PATH`.

Exits with an error if a status, a verdict or the kinds of findings differ.
"""

import json
import sys

from speed import FORENSIX, Timing, time_command


def list_outcomes(timing: Timing) -> dict[tuple[str, str], str]:
    """Return what must not depend on the device, by file and detector."""
    outcomes = {}
    for report in map(json.loads, timing.output.splitlines()):
        path = report["file"]["path"]
        outcomes[path, "the file"] = format_kinds(report["observations"])
        for plugin, result in report["results"].items():
            conclusion = result["verdict"] or result["status"]
            outcomes[path, plugin] = f"{conclusion} {format_kinds(result['findings'])}"
    return outcomes


def format_kinds(findings: list[dict]) -> str:
    return f"({', '.join(sorted(finding['kind'] for finding in findings))})"


def main(paths: list[str]) -> None:
    cpu, gpu = (
        time_command(*FORENSIX, "analyze", *paths, "--json", "--device", device)
        for device in ("cpu", "cuda")
    )
    expected, actual = list_outcomes(cpu), list_outcomes(gpu)
    print("| File | Detector | CPU | GPU |\n|---|---|---|---|")
    for key, outcome in expected.items():
        print(f"| {' | '.join(key)} | {outcome} | {actual.get(key)} |")
    print(f"\nCPU: {cpu}. GPU: {gpu}, {cpu.seconds / gpu.seconds:.1f}x as fast.")
    if actual != expected:
        sys.exit("The GPU's results differ from the CPU's.")


if __name__ == "__main__":
    main(sys.argv[1:])
