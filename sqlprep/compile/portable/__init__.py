"""The functions and operators that users' expressions may use outside DuckDB, rewritten to give its values."""
