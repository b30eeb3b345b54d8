"""Run the benchmarks, or those named, and print a Markdown table. Each has a process and a folder of its own."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import experiments
import features
import framework
import limits
import peers

CASES = {case.__name__: case for module in (peers, features, framework, experiments, limits) for case in module.CASES}


def main(names):
    if names[:1] == ["--here"]:
        for what, result in CASES[names[1]]():
            print(f"| {what} | {result} |", flush=True)
        if CASES[names[1]] in peers.CASES:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"| Peak memory of `{names[1]}`, peer included | {peak:,.0f} MB |")
        return
    if set(names) - set(CASES):
        sys.exit(f"Choose from: {' '.join(CASES)}")
    if data := os.environ.get("WHYWINS_REFERENCE_DATA"):
        os.environ["WHYWINS_REFERENCE_DATA"] = str(Path(data).resolve())
    os.environ.pop("WHYWINS_STORE", None)
    print("| Path | Result |\n|---|---|", flush=True)
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.executable, Path(__file__).resolve(), "--here", name], cwd=folder, check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
