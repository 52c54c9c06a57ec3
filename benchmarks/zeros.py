"""The families for zeros and proportions, and clusters, against other tools' answers on eight public tables.

python benchmarks/zeros.py FOLDER [table ...]

The folder has nmes.csv and the others. CPU time is compared with that of the nearest older family on the same rows.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import convergence, cpu_time, measure, publish

import pacmim


def change(name, to, start, **keywords):
    return lambda res: res.contrast({name: to}, {name: start}, **keywords)


def mean(**keywords):
    return lambda res: res.average_prediction(**keywords).iloc[0]


def sd_at(time):
    return lambda res: res.average_prediction({"times": [time]}, which="sd").iloc[0]


def insurance(*references):
    kinds = zip(("mean", "zero", "positive"), references, strict=True)
    return {f"insurance: {which}": (change("insurance", "yes", "no", which=which), *own) for which, own in kinds}


VISITS = "visits ~ .", {"keep": "insurance"}, "negbinomial"
COST = "cost ~ .", {"offset": "np.log(exposure)"}, "auto"
RATE = "rate ~ .", {"keep": "mrate"}, "auto"
CLAIMS = {"mean": (mean(), 125.7, 10.0), "zeros": (mean(which="zero"), 0.9358, 0.0025)}
MATCH = {"mrate 0.83 less 0.3": (change("mrate", 0.83, 0.3), 0.0454, 0.0041)}
SURVEY = {"sample_weights": "weight", "cluster": "psu", "sample_strata": "stratum", "keep": "female"}
#: By table and family: the formula, options and older family; then each question with its reference value and error.
STUDIES = {
    ("nmes", "hurdle"): (*VISITS, insurance((1.065, 0.214), (-0.101, 0.015), (0.574, 0.237))),
    ("nmes", "zeroinflated"): (*VISITS, insurance((1.052, 0.209), (-0.0812, 0.0148), (0.728, 0.231))),
    ("car", "tweedie"): (*COST, CLAIMS),
    ("car", "hurdle"): (*COST, CLAIMS),
    ("k401k", "quasibinomial"): (*RATE, MATCH),
    ("k401k", "beta"): (*RATE, MATCH),
    ("anxiety", "beta"): (
        "anxiety ~ stress",
        {"keep": "stress"},
        "auto",
        {"stress 0.5 less 0.1": (change("stress", 0.5, 0.1), 0.111, 0.015)},
    ),
    ("mcycle", "auto"): (
        "accel ~ times",
        {},
        None,
        {f"SD at {at}": (sd_at(at), *own) for at, *own in [(8, 0.90, 0.22), (30, 30.7, 5.8), (50, 12.3, 3.2)]},
    ),
    ("apiclus", "auto"): ("api00 ~ . + cluster(dnum)", {"sample_weights": "pw"}, None, {"mean": (mean(), 644.2, 23.8)}),
    ("cholesterol", "auto"): (
        "high ~ .",
        SURVEY,
        None,
        {"prevalence": (mean(), 0.1121, 0.0054), "female": (change("female", 1, 0), 0.0203, 0.0072)},
    ),
    ("diabetic", "auto"): (
        "Surv(time, status) ~ trt + risk + age + cluster(id)",
        {"keep": "trt"},
        None,
        {"log hazard ratio of trt": (change("trt", 1, 0, which="linear"), -0.785, 0.151)},
    ),
}


def fitted(name, family, formula, options):
    if family == "auto":  # a response on its own scale takes no log exposure
        options = {key: value for key, value in options.items() if key != "offset"}
    table = pd.read_csv(Path(sys.argv[1]) / f"{name}.csv")
    model = pacmim.MultiIndex.from_formula(formula, table, family=family, **options)
    return cpu_time(lambda: model.fit(rng=0, n_jobs=1))


def older_seconds(name, family):
    formula, options, *_ = next(study for key, study in STUDIES.items() if key[0] == name)
    return {"seconds": fitted(name, family, formula, options)[1]}


def study(name, family):
    formula, options, _, questions = STUDIES[name, family]
    res, seconds = fitted(name, family, formula, options)
    answers = {label: ask(res)[["estimate", "se"]].tolist() for label, (ask, *_) in questions.items()}
    return {"seconds": seconds, "converged": convergence(res), "answers": answers}


if __name__ == "__main__":
    rows = []
    for name, family in (key for key in STUDIES if key[0] in (sys.argv[2:] or key)):
        *_, older, questions = STUDIES[name, family]
        found = measure(study, [(name, family)]).iloc[0]
        ratio = found.seconds / measure(older_seconds, [(name, older)]).seconds[0] if older else np.nan
        facts = [found.converged, found.seconds, ratio]
        for label, (_, *reference) in questions.items():
            cells = ("{:.4g} ({:.2g})".format(*each) for each in (found.answers[label], reference))
            rows.append([f"{name}, {family}", label, *cells, *facts])
            facts = ["", np.nan, np.nan]
    columns = ["table, family", "estimand", "pacmim", "reference", "converged", "CPU s", "ratio"]
    publish("zeros", pd.DataFrame(rows, columns=columns).set_index(columns[0]))
