"""CPU time beside BART, LightGBM and ppr, in one run and on one thread each. Needs Rscript.

python benchmarks/speed.py
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import peers
from harness import PAGE, cpu_time, geometric_mean, measure, publish

import pacmim
from pacmim import datasets
from pacmim._results.mixing import r_hat_and_ess

SEED = 3
METHODS = ("pacmim", "pacmim map", "BART", "LightGBM", "ppr")


def race(name):
    data = datasets.draw(name, SEED)

    def fit(*method, **options):
        return pacmim.MultiIndex(data.y, data.X).fit(*method, rng=SEED, n_jobs=1, **options)

    fit("map")  # imports and tables are not timed
    fits = {
        "pacmim": cpu_time(fit),
        "pacmim map": cpu_time(lambda: fit("map")),
        "LightGBM": cpu_time(lambda: peers.boosting(data.X, data.y, SEED)),
    }
    found = {method: (model.predict(data.X_test), seconds) for method, (model, seconds) in fits.items()}
    trees, seconds = cpu_time(lambda: peers.bart(data.X, data.y, SEED))
    found["BART"] = trees.predict(data.X_test, terms="y_hat", type="mean"), seconds
    found["ppr"] = np.nan, np.nan
    if data.X.shape[1] < 200:  # beyond that it takes minutes
        found["ppr"] = peers.projection_pursuit(data.X, data.y, data.X_test, len(data.W))
    diagnostics = fits["pacmim"][0].diagnostics
    return (
        {method: seconds for method, (_, seconds) in found.items()}
        | {f"risk of {method}": datasets.relative_excess_risk(values, data) for method, (values, _) in found.items()}
        | {
            "long": cpu_time(lambda: fit(draws=1000))[1],
            "converged": fits["pacmim"][0].converged,
            "ess": diagnostics.ess_bulk[diagnostics.aspect == "predictions"].median(),
            "ess of BART": np.median([r_hat_and_ess(row[None])[1] for row in trees.y_hat_train[:10]]),
        }
    )


def plot(times):
    figure, ax = plt.subplots(figsize=(6.4, 4), layout="constrained")
    for method, marker in zip(METHODS, "osD^v", strict=True):
        x, y = times[method], times[f"risk of {method}"]
        cloud = ax.scatter(x, y, 12, marker=marker, alpha=0.35, linewidths=0)
        centre = geometric_mean(x), geometric_mean(y)
        ax.scatter(*centre, 110, cloud.get_facecolor()[:, :3], marker=marker, edgecolors="black", label=method)
    ax.set(xscale="log", yscale="log", xlabel="CPU seconds", ylabel="relative excess risk")
    ax.set_title("Scenarios, and their geometric means")
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(PAGE.parent / "figures" / "risk_against_time.png", dpi=110)


if __name__ == "__main__":
    times = measure(race, [(name,) for name in datasets.SCENARIOS]).set_index("name")
    table = pd.DataFrame(
        {
            "default / BART": times.pacmim / times.BART,
            "4 x 1000 draws / BART": times.long / times.BART,
            "ESS per second": times.ess / times.pacmim,
            "BART's": times["ess of BART"] / times.BART,
            "map / LightGBM": times["pacmim map"] / times.LightGBM,
            "map / ppr": times["pacmim map"] / times.ppr,
        }
    )
    table.loc["geometric mean"] = table.apply(geometric_mean)
    publish("speed", table.rename_axis("scenario"), f"{times.converged.sum()} of the 11 default fits converged.")
    plot(times)
