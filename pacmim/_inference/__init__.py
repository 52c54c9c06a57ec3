"""How the posterior is drawn: the search, the choice of a background, and the chains."""
