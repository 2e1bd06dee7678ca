"""Pictures and charts of runs."""
