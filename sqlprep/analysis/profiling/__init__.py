"""Profiles: what is in a table, what is wrong with it, and a recipe that treats that."""
