"""The workflow's own costs, on generated videos. See __main__.py."""
