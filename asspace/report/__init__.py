"""From the results of a run to what the user gets: suppressions, baselines, fixes and output formats."""
