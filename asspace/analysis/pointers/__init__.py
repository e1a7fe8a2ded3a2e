"""Where each pointer really points."""
