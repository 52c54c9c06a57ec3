"""The estimators of Steffen (2025) as published."""
