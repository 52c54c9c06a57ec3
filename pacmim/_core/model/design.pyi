from .problem import Columns

class Design:
    def __init__(self, columns: Columns, is_training: bool) -> None: ...
