"""python -m isobit compare MODEL [IN...]"""

import signal
import sys
from argparse import ArgumentParser

from . import IsobitError, __version__
from ._compare.command import ABOUT, add_arguments, compare


def main(argv: list[str]) -> int:
    parser = ArgumentParser(prog="python -m isobit")
    parser.add_argument("--version", action="version", version=f"isobit {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    about = "compare every tensor with LiteRT's or onnxruntime's"
    add_arguments(commands.add_parser("compare", help=about, description=ABOUT))
    arguments = parser.parse_args(argv)
    try:
        return compare(arguments)
    except (IsobitError, OSError) as error:
        print(f"isobit: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    if sys.platform == "win32":
        # A pipe there has a legacy code page, which cannot encode every name.
        sys.stdout.reconfigure(encoding="utf-8")
    else:
        # A long table is often piped to `head`, which is not an error.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main(sys.argv[1:]))
