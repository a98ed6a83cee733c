"""Reproducible measurements of Parkinson's disease from phone videos and rating tables."""
