"""From a message to a verdict and its report. Start at `steps.py`."""
