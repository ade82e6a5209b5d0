"""Connections that describe, fetch and write. Drivers load lazily."""
