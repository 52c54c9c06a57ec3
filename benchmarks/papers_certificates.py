"""Both certificates on the scenario `pursuit`: python benchmarks/papers_certificates.py [REPLICATIONS]

The true clipped risk integrates the noise exactly, over 3,600 rows that nothing else has seen.
"""

import sys
import warnings

import numpy as np

from pacmim import MultiIndex, datasets
from pacmim.bounds._pac_bayes import expected_clipped_square

CLIP, DELTA, HELD_OUT = 0.25, 0.05, 400
SIGMA = datasets.SCENARIOS["pursuit"].sigma


def replicate(seed):
    """Each certificate's value, and the risk that it bounds."""
    sample = datasets.draw("pursuit", seed)
    (X_held, X_true), (f_held, f_true) = np.split(sample.X_test, [HELD_OUT]), np.split(sample.f_test, [HELD_OUT])
    y_held = f_held + SIGMA * np.random.default_rng([seed, 1]).standard_normal(HELD_OUT)
    res = MultiIndex(sample.y, sample.X).fit(chains=2, draws=100, rng=seed, n_jobs=1)
    held_out = res.certify((y_held, X_held), clip=CLIP, delta=DELTA)
    pac_bayes = res.certify(clip=CLIP, delta=DELTA, rng=seed)
    return [
        (certificate.value, expected_clipped_square(mean - f_true, np.hypot(sd, SIGMA), CLIP).mean())
        for certificate, (mean, sd) in [
            (held_out, (res.predict(X_true), 0.0)),
            (pac_bayes, pac_bayes.predictor.moments(X_true)),
        ]
    ]


def main(replications=200):
    warnings.simplefilter("ignore", UserWarning)
    results = np.array([replicate(seed) for seed in range(int(replications))])
    for name, (bound, risk) in zip(["held-out", "PAC-Bayes"], results.transpose(1, 2, 0), strict=True):
        ratio = bound / risk
        print(
            f"{name:10} median bound {np.median(bound):.4f}   true risk {np.median(risk):.4f}   ratio: median "
            f"{np.median(ratio):.2f}, least {ratio.min():.2f}, largest {ratio.max():.2f}   "
            f"failures {np.sum(ratio < 1)} of {len(ratio)}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
