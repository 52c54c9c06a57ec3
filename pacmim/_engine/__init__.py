"""From checked arrays to posterior draws: scaling, the search, and the chains."""
