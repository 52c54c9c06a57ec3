"""Drawing. Each function takes numbers that the results also give as a table, and returns the figure."""
