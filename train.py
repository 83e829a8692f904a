"""`python train.py OPTIONS` is `evoarena train OPTIONS`."""

import sys

try:
    from evoarena.cli import main
except ModuleNotFoundError as error:
    sys.exit(f"{error}. Install the project first, in this folder: python -m pip install -e .")

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
