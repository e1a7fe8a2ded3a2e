"""The rule engine, and one module for each family of rules: site in, findings out."""
