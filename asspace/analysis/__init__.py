"""Analyses of the control-flow graph, which serve every language."""
