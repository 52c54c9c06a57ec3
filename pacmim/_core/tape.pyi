from .draws import Draws

class Tape:
    length: int
    channels: int
    @staticmethod
    def blank(capacity: int, channels: int, family_width: int, background_width: int, group_width: int) -> Tape: ...
    @staticmethod
    def of(draws: Draws) -> Tape: ...
    def draws(self) -> Draws: ...
