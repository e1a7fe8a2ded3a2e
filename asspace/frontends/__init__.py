"""Tokens to sites and typed trees: one package for C and one for C++."""
