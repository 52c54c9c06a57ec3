from .draws import Draws

class Trace:
    length: int
    outputs: int
    @staticmethod
    def blank(capacity: int, outputs: int, family_width: int, background_width: int, group_width: int) -> Trace: ...
    @staticmethod
    def of(draws: Draws) -> Trace: ...
    def draws(self) -> Draws: ...
