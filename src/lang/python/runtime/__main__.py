"""Entry point of a test process. Standard input is a socket to fang."""

import gc
import sys

# Loading the test runner makes no garbage, so looking for some only costs time.
was_collecting = gc.isenabled()
gc.disable()

from _fang.driver import Driver  # noqa: E402

driver = Driver.connect()
run = driver.load_runner()
gc.freeze()
if was_collecting:
    gc.enable()
sys.exit(driver.run(run))
