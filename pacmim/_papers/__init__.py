"""The two papers' estimators, as published."""
