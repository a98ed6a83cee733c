"""Tremor severity from pixels, after Duque-Quiceno et al. 2024, beside three simpler models."""
