"""Turns files and frames into tables."""
