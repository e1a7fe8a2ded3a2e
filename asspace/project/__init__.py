"""From paths and configuration to the results of a whole tree."""
