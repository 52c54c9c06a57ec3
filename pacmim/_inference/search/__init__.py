"""The search for the best model: all of method="map", and each chain's start."""
