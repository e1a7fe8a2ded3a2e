"""The preprocessor, which turns text into tokens that keep their position and macro origin."""
