#!/usr/bin/env python3
"""Checks and times `wardcast net` against pyAgrum and bnlearn, on fresh samples.

usage: compare.py WARDCAST SHARED query [NETWORK...]   run it with a Python that has pyAgrum
       compare.py WARDCAST SHARED learn [NETWORK...]   needs an Rscript with bnlearn on the PATH

SHARED holds data/networks and the peers' drivers in tools. Our time is the
whole command, the best of three; a peer's is its inference or search alone.
"""

import csv
import io
import random
import statistics
import subprocess
import sys
import tempfile
import time

CASES, ROWS = 1000, 20_000
PEER_CASES = 100  # pyAgrum's time for one case does not depend on how many follow


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, done.stderr


def timed(*command):
    times = []
    for _ in range(3):
        with tempfile.TemporaryFile("w+") as out:
            started = time.perf_counter()
            subprocess.run(command, stdout=out, stderr=subprocess.DEVNULL, check=True)
            times.append(time.perf_counter() - started)
            out.seek(0)
            text = out.read()
    return text, min(times)


def save(name, text):
    with open(f"{scratch}/{name}", "w") as file:
        file.write(text)
    return file.name


def sample(net, rows, gaps):
    return run(wardcast, "net", "sample", net, f"--rows={rows}", f"--gaps={gaps}", f"--seed={random.getrandbits(32)}")[0]


def query(net):
    cases = sample(net, CASES, 0.75)
    few = "".join(cases.splitlines(keepends=True)[: PEER_CASES + 1])
    ours, seconds = timed(wardcast, "net", "query", net, save("cases.csv", cases))
    theirs, report = run(sys.executable, f"{shared}/tools/peer_pyagrum.py", "query", net, save("few.csv", few))
    pairs = zip(csv.DictReader(io.StringIO(ours)), csv.DictReader(io.StringIO(theirs)))
    worst = max(abs(float(a[column]) - float(b[column])) for a, b in pairs for column in b)
    if not worst < 1e-5:
        sys.exit(f"{net}: a marginal differs by {worst}")
    return seconds / CASES * 1e6, float(report.split()[0]), f"µs a case; marginals within {worst:.0e}"


def learn(net):
    data = save("data.csv", sample(net, ROWS, 0))
    arcs, seconds = timed(wardcast, "net", "learn", data)
    report, _ = run("Rscript", f"{shared}/tools/peer_bnlearn.R", data, save("arcs.csv", arcs))
    peer = {name: float(value) for name, value in map(str.split, report.splitlines())}
    return seconds * 1e3, peer["seconds"] * 1e3, f"ms; BIC {peer['given_bic']:.0f} against {peer['bic']:.0f}"


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[3] not in ("query", "learn"):
        sys.exit(__doc__)
    wardcast, shared, job, *names = sys.argv[1:]
    compare, usual = {
        "query": (query, "alarm insurance hepar2 hailfinder win95pts water pathfinder andes"),
        "learn": (learn, "alarm insurance water hailfinder hepar2 win95pts andes"),
    }[job]
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or usual.split():
            ours, theirs, note = compare(f"{shared}/data/networks/{name}.bif")
            ratios.append(theirs / ours)
            print(f"{name:12} {ratios[-1]:5.1f} times faster: {ours:.0f} against {theirs:.0f} {note}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}")
