"""What scripts/bench measures. docs/performance.md gives the methods."""
