class Move:
    rate: float
    target_power: float
    proposal_power: float
    attempts: float
    acceptances: float
