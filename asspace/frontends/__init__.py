"""Tokens to sites and bodies, one package for each language."""
