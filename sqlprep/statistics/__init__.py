"""Exact statistics, built from requests that the planner can fuse."""
