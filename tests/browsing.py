"""A real server, and a page that fails on what a user would not notice."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def serving(db):
    command = [sys.executable, "-m", "tfindex", "serve", "--no-open", "--port", "0", "--db", db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        finally:
            server.kill()


@contextmanager
def watched_page(browser, site):
    """Fails on a script's error, a breach of the content policy, or a request to another site."""
    with browser.new_context(base_url=site, viewport={"width": 1280, "height": 800}) as context:
        page, complaints = context.new_page(), []
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text) if message.type == "error" else None)
        page.on("request", lambda request: None if request.url.startswith(site) else complaints.append(request.url))
        yield page
        assert complaints == []
