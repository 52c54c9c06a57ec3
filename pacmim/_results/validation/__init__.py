"""How well a fit predicts rows that it has not seen."""
