"""Text to tokens that know their position and macro origin."""
