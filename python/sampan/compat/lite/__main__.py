"""`python -m sampan.compat.lite` stands in for `paddle_lite_opt`."""

import sys

from ._opt import main

sys.exit(main())
