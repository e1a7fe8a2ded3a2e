"""`python -m asspace`."""

import sys

from asspace.cli import command

if __name__ == "__main__":
    sys.exit(command())
