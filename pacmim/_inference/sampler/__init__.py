"""How the posterior is drawn: tuning, warm-up, and chains run a segment at a time."""
