import numpy as np

class Rng:
    generator: np.random.Generator
    def __init__(self, generator: np.random.Generator) -> None: ...
