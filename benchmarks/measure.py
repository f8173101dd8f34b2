"""Runs a command, then prints its seconds and peak bytes as a last line.

A child's peak memory starts at its parent's, so this parent imports next to nothing.
"""

import os
import sys
import time

if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
    seconds = time.perf_counter() - start
    if os.environ.get("FERULIC_CLOCK") == "cpu":
        seconds = usage.ru_utime + usage.ru_stime
    print(f"\n{seconds} {usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024)}")
    sys.exit(os.waitstatus_to_exitcode(status))
