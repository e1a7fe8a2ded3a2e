"""`python -m asspace`."""

import sys

from asspace.cli import main

if __name__ == "__main__":
    sys.exit(main())
