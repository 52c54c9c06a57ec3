from .problem import Laws

class Prior:
    def __init__(self, laws: Laws) -> None: ...
