"""Decides which statistics are ready and how they share scans."""
