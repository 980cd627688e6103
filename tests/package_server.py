"""A package index on the loopback address, with small made-up wheels and the days of their upload."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def wheel_of(name, version, files, requires):
    stem, data = f"{name.replace('-', '_')}-{version}", io.BytesIO()
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    files = files | {
        f"{stem}.dist-info/METADATA": metadata + "".join(f"Requires-Dist: {one}\n" for one in requires),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{stem}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{stem}.dist-info/RECORD"])
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{stem}-py3-none-any.whl", data.getvalue()


class PackageServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.listed, self.files, self.asked = {}, {}, []
        self.gives_days, self.password = True, None
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def add(self, name, version, day, code="", requires=(), module=None, files=None):
        own = {f"{module or name.replace('-', '_')}/__init__.py": f"__version__ = {version!r}\n{code}"}
        file, self.files[file] = wheel_of(name, version, own | (files or {}), requires)
        self.listed.setdefault(name, []).append((file, day))

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, last = self.server, self.path.rstrip("/").rpartition("/")[2]
        server.asked.append(self.path)
        if server.password and self.headers.get("Authorization") != server.password:
            return self.answer(401, b"")
        if last in server.files:
            return self.answer(200, server.files[last])
        if last not in server.listed:
            return self.answer(404, b"")
        page = {
            "meta": {"api-version": "1.1"},
            "name": last,
            "files": [self.entry(*one) for one in server.listed[last]],
        }
        return self.answer(200, json.dumps(page).encode(), "application/vnd.pypi.simple.v1+json")

    do_HEAD = do_GET

    def entry(self, file, day):
        data = self.server.files[file]
        entry = {"filename": file, "url": f"/files/{file}", "hashes": {"sha256": hashlib.sha256(data).hexdigest()}}
        return entry | ({"upload-time": f"{day}T12:00:00Z", "size": len(data)} if self.server.gives_days else {})

    def answer(self, status, body, kind="application/octet-stream"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
