"""One model: its structure, its prior, its terms on the rows, and their evidence."""
