"""Generated recordings and tables, with their known truth. Nothing here is patient data."""
