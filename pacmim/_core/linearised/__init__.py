"""The Gauss-Newton approximation in the weights, which the search and the move on weights share."""
