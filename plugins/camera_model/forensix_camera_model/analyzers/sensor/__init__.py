"""Compares hardware constants in an iPhone's per-frame metadata with the references'."""
