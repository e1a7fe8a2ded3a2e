"""Semantic analysis of C: gives each declaration and expression its type, and states the sites."""
