"""Rating tables (PPMI, AMP-PD, or any wide table) as one table of items by visit."""
