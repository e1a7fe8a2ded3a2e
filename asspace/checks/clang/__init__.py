"""The checks whose diagnostics are Clang's, for the C languages and where C++ agrees."""
