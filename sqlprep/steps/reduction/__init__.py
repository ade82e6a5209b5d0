"""Steps that leave fewer columns."""
