"""The static site: its size, and the time from page load to the end of lesson 1's Run All.

Each visit is a first visit, with nothing cached. The host is on loopback, so a real visit also
takes the time to download what this one did.
"""

import gzip
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from tests.conftest import QUIET_CHROMIUM
from tests.publishing.helpers import JAX4PY, LESSONS, succeed
from tests.publishing.site_visit import Visit, hosted

VISITS = 3
TARGET_SECONDS = 15
MB = 1e6


def first_visit(browser: Browser, site: Path) -> tuple[float, list[bytes]]:
    with hosted(site) as host, browser.new_context() as context:
        visit = Visit(context, host.url)
        start = time.perf_counter()
        visit.open(LESSONS[0].name)
        visit.run_all()
        return time.perf_counter() - start, list(host.sent)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site = Path(scratch, "site")
        start = time.perf_counter()
        succeed(*JAX4PY, "site", site)
        print(f"Build: {time.perf_counter() - start:.0f} s")
        size = sum(file.stat().st_size for file in site.rglob("*") if file.is_file())
        print(f"Size on the host: {size / MB:.1f} MB")

        chromium = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
        times, downloads = zip(*(first_visit(browser, site) for _ in range(VISITS)), strict=True)

    plain = sum(map(len, downloads[0]))
    zipped = sum(len(gzip.compress(body, compresslevel=6)) for body in downloads[0])
    print(f"A first visit downloads: {plain / MB:.1f} MB, or {zipped / MB:.1f} MB with gzip")
    print(
        f"Page load to the end of Run All: median {statistics.median(times):.1f} s "
        f"(from {min(times):.1f} to {max(times):.1f}; target {TARGET_SECONDS} s)"
    )


if __name__ == "__main__":
    main()
