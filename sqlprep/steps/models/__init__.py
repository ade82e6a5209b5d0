"""Steps that predict a target or find clusters."""
