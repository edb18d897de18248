"""`python -m awale`."""

import sys

from awale._cli import main

if __name__ == "__main__":
    sys.exit(main())
