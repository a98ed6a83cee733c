"""The recordings sheet: its rows, its checks, and importers that write one."""
