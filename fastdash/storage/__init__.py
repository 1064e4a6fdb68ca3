"""Trial tables in, tidy tables out."""
