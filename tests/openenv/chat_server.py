"""A stand-in for a model server, whose replies a test scripts."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "base-model"
MODELS = {"data": [{"id": MODEL}, {"id": "tuned", "root": "out/v1"}]}


class Refusal(Exception):  # noqa: N818
    """Makes the reply a 400 which says that this part of the request is not supported."""


@dataclass
class ChatServer:
    env: dict[str, str] = field(default_factory=dict)
    requests: list[dict] = field(default_factory=list)


def role_of(request: dict) -> str:
    return request["response_format"]["json_schema"]["name"]


@contextmanager
def chat_server(
    answer: Callable[[dict], str | dict], prompt_tokens: Callable[[dict], int] | None = None
) -> Iterator[ChatServer]:
    """`answer` gives a reply's content or its whole message, and `prompt_tokens` its usage."""
    seen = ChatServer()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.reply(200, MODELS)

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.requests.append(request)
            usage = {"usage": {"prompt_tokens": prompt_tokens(request)}} if prompt_tokens else {}
            try:
                said = answer(request)
                message = said if isinstance(said, dict) else {"content": said}
                self.reply(200, {"choices": [{"message": message}]} | usage)
            except Refusal as param:
                self.reply(400, {"error": {"message": f"{param} is not supported"}})

        def reply(self, status: int, body: dict) -> None:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_: object) -> None:
            pass

    ThreadingHTTPServer.request_queue_size = 256
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen.env = {"API_BASE_URL": f"http://127.0.0.1:{server.server_port}", "MODEL_NAME": MODEL}
        threading.Thread(target=server.serve_forever).start()
        try:
            yield seen
        finally:
            server.shutdown()
