import numpy as np

from .problem import Response

class Rows:
    y_array: np.ndarray
    weight_array: np.ndarray
    fitted_array: np.ndarray
    target_array: np.ndarray
    precision_array: np.ndarray
    effects_array: np.ndarray
    variance: float
    group_sd: float
    def __init__(self, response: Response, intercept_variance: float) -> None: ...
