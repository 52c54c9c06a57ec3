"""The table that most tests of inputs and results start from."""

import numpy as np
import pandas as pd


def base_table(n=200, seed=0):
    """y = sin(2 x1 + x2) + 0.1 N(0, 1), with four more uniform columns and a factor that do not matter."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (n, 6)), columns=[f"x{j}" for j in range(1, 7)])
    table.insert(0, "y", np.sin(2 * table.x1 + table.x2) + 0.1 * rng.normal(size=n))
    return table.assign(g=rng.choice(["lo", "mid", "hi"], n))
