"""Datasets, splits, metrics, calibration and the training loop, shared by the plugins."""
