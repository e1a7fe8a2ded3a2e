"""Parsing with tree-sitter, and what a declaration declares as far as its syntax tells."""
