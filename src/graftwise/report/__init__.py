"""Results in; HTML, figures, tables and calculator out. Computes no statistics."""
