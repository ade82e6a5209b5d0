"""Recipes, fitted recipes and their files."""
