"""Plans the units of a run, and takes each through the pipeline, in worker processes where they pay."""
