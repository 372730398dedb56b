"""Choosing the experts' weights."""
