"""Faster forms of layers that the networks also define in plain PyTorch, and are tested against."""
