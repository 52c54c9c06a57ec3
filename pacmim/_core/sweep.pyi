from .draws import Draws
from .gaps import Gaps
from .moves.move import Move
from .workspace import Workspace

def run(space: Workspace, moves: list[Move], draws: int, thin: int, gaps: Gaps | None = None) -> Draws: ...
