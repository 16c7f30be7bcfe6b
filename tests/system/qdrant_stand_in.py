"""A run's calls to Qdrant's REST API, answered by its client's local mode."""

import json
import re
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from qdrant_client import QdrantClient, models


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        name, call = re.match(r"/collections/([^/?]+)([^?]*)", self.path).groups()
        body = json.loads(
            self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}"
        )
        client, result = self.server.client, {"status": "completed"}
        self.server.calls[call, self.headers["api-key"]] += 1
        if self.command == "DELETE":
            result = client.delete_collection(name)
        elif not call:
            made = models.CreateCollection(**body)
            result = client.create_collection(name, made.vectors, made.sparse_vectors)
        elif call == "/points":
            client.upsert(name, models.PointsList(**body).points)
        elif call == "/points/query/batch":
            asked = models.QueryRequestBatch(**body).searches
            result = [
                one.model_dump() for one in client.query_batch_points(name, asked)
            ]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"result": result}).encode())

    do_PUT = do_POST = do_DELETE = answer

    def log_message(self, *_line):
        pass


@contextmanager
def qdrant_stand_in():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.client, server.calls = QdrantClient(":memory:"), Counter()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
