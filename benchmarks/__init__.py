"""Accuracy and speed, each measured against its baselines in one run. See docs/benchmarks.md."""
