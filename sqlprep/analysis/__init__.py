"""Questions about data that change nothing."""
