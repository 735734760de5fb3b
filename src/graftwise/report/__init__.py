"""Results in; HTML, figures, tables and calculator out."""
