"""Where each pointer really points, and which memory is touched around each barrier."""
