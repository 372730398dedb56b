"""Fitted models as experts."""
