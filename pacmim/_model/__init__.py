"""What the posterior is: the scaled rows, the prior's tables, and the draws in the user's units."""
