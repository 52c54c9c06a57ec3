"""From the tables and arguments that users bring to checked rows."""
