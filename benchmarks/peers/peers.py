"""python peers.py WORKLOAD FILE prints the seconds of the best run, of all, and the answer."""

import sys
import time

import pandas as pd

FORMULA = "y ~ d + " + " + ".join(f"x{index}" for index in range(1, 11))


def wild(frame):
    import statsmodels.formula.api as smf
    from wildboottest.wildboottest import wildboottest

    def work():
        model, groups = smf.ols(FORMULA, frame), frame.g.astype(int)
        return wildboottest(model, 9999, groups, param="d", show=False, seed=1)["p-value"].iloc[0]

    return work


def permutation(frame):
    import pyfixest

    def work():
        fit = pyfixest.feols(FORMULA, frame)
        return float(fit.ritest("d", reps=100, type="randomization-c")["Estimate"])

    return work


if __name__ == "__main__":
    work = {"wild": wild, "permutation": permutation}[sys.argv[1]](pd.read_csv(sys.argv[2]))
    times = []
    for _ in range(3):  # The first run compiles.
        start = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - start)
    print(min(times), sum(times) - times[0] + min(times), answer)
