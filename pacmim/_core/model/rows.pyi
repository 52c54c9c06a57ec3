import numpy as np

from .factor import Factor
from .problem import Response

class Rows:
    y_array: np.ndarray
    weight_array: np.ndarray
    fitted_array: np.ndarray
    target_array: np.ndarray
    precision_array: np.ndarray
    variance: float
    factors: list[Factor]
    def __init__(self, response: Response, output: int, intercept_variance: float, groups: np.ndarray) -> None: ...
