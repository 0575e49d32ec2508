"""Runs the `pkc` that came with this package."""

import os
import sys

from peak._errors import Error
from peak._pkc import find_pkc


def main() -> None:
    try:
        os.execv(find_pkc(), ["pkc", *sys.argv[1:]])
    except (Error, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
