"""Rule-variant studies: playing them, their statistics, tables, plots and files."""
