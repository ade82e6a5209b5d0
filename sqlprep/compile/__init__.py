"""Turns expressions and relations into one dialect's SQL."""
