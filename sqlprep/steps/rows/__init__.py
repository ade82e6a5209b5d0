"""Steps that choose, mark or combine rows."""
