from ..model.evidence import Evidence

class Linearisation:
    def __init__(self, evidence: Evidence) -> None: ...
