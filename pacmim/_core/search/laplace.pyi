from ..draws import Draws
from ..workspace import Workspace

def draws_around_mode(space: Workspace, count: int, stiffness: float = 0.0) -> Draws: ...
