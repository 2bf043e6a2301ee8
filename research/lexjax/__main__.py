import sys

from lexjax.cli.main import main

sys.exit(main())
