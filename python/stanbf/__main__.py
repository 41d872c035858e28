"""`python -m stanbf`."""

from stanbf.cli.main import main

raise SystemExit(main())
