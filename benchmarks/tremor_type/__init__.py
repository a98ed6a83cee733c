"""The tremor-type study against its peers, and on generated cohorts."""
