"""A static host on loopback, and a student's browser tab on it. The site's benchmark uses both."""

import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

PATIENCE_MS = 120_000


class CountingHandler(SimpleHTTPRequestHandler):
    def copyfile(self, source, destination):
        content = source.read()
        self.server.sent.append(content)
        with suppress(ConnectionError):
            destination.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def hosted(site):
    """Serve the site under a sub-path. `server.sent` collects the body of each response."""
    handler = partial(CountingHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.sent = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Visit:
    def __init__(self, context, url):
        self.url = url
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.notebook = self.page.locator(".jp-NotebookPanel:visible")

    def open(self, name):
        """Load the page afresh, which also starts a new kernel."""
        self.page.goto(f"{self.url}lab/index.html?path={name}")
        self.notebook.locator(".jp-CodeCell").first.wait_for()
        self.notebook.locator(".jp-Toolbar-kernelName", has_text="Pyodide").wait_for()

    def choose(self, menu, command):
        self.page.get_by_role("menuitem", name=menu, exact=True).click()
        self.page.locator(".lm-Menu-itemLabel").get_by_text(command, exact=True).click()

    def run_all(self):
        """Wait for the last cell's live summary, and return its text."""
        self.choose("Run", "Run All Cells")
        summary = self.notebook.locator(".widget-html", has_text="predictions committed")
        error = self.notebook.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
        summary.or_(error).first.wait_for(state="attached")
        assert not error.count(), error.first.text_content()
        return summary.text_content()

    def download(self, path):
        self.choose("File", "Save Notebook")
        self.page.locator(".lm-TabBar-tab.jp-mod-dirty").wait_for(state="detached")
        with self.page.expect_download() as download:
            self.choose("File", "Download")
        download.value.save_as(path)
        return path
