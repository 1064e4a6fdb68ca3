"""Simulated observers, studies of many of them, and the papers' set-ups."""
