"""Output for people. It formats plain values and knows nothing of engines."""
