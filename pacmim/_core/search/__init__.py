"""The compiled steps of the search for the best model."""
