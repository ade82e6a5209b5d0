"""A loopback stand-in for a ClickHouse server's HTTP interface. chdb runs the statements.

Run as a program with a folder for its tables, it prints its URL and serves until it is stopped.
"""

import base64
import re
import sys
import tempfile
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

USER, PASSWORD = "analyst", "s3cret-word"
BUSY = defaultdict(threading.Lock)  # a session runs one statement at a time
_HTTP_ONLY = {"query", "database", "session_id", "query_id", "wait_end_of_query", "client_protocol_version"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    keeper = None  # one open session keeps the engine from restarting for each request

    def log_message(self, *_):
        pass

    def do_POST(self):
        parameters = dict(parse_qsl(urlsplit(self.path).query))
        body = self.body()
        if self.headers.get("Authorization") != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            return self.reply(403, b"Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")
        lock = BUSY[parameters.get("session_id", object())]
        if not lock.acquire(timeout=1):
            return self.reply(500, b"Code: 373. DB::Exception: Session is locked. (SESSION_IS_LOCKED)")
        try:
            status, answer = 200, self.answer(parameters, body)
        except RuntimeError as error:
            status, answer = 500, str(error).encode()
        finally:
            lock.release()
        self.reply(status, answer)

    def answer(self, parameters, body):
        """Each request starts from the default settings, as on a server."""
        with Session(sys.argv[1]) as session, tempfile.NamedTemporaryFile() as file:
            for name in parameters.keys() - _HTTP_ONLY:
                session.query(f"SET {name} = '{parameters[name]}'")
            text = parameters.get("query", "").encode() + b"\n" + body
            if insert := re.match(rb"\s*(INSERT INTO .*?) FORMAT ArrowStream\n+(.*)", text, re.DOTALL):
                file.write(insert[2])
                file.flush()
                text = insert[1] + f" FROM INFILE '{file.name}' FORMAT ArrowStream".encode()
            statement, form = re.fullmatch(r"(?s)(.*?)(?:\n FORMAT (\w+))?", text.decode().strip()).groups()
            return session.query(statement, form or "TabSeparated").bytes()

    def body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, status, answer):
        self.send_response(status)
        if status != 200:
            self.send_header("X-ClickHouse-Exception-Code", re.search(r"\d+|$", answer.decode())[0])
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


if __name__ == "__main__":
    Handler.keeper = Session(sys.argv[1])
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"clickhouse://{USER}:{PASSWORD}@127.0.0.1:{server.server_port}/default", flush=True)
    server.serve_forever()
