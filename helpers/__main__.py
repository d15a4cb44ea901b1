"""`python -m helpers` is the `eigenlab` command."""

from helpers.cli import main

raise SystemExit(main())
