"""Accounts, with planted faults: a form lacks its token, a reset fails for a known address, and a wrong password crashes."""

import os
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

USERS: dict[str, dict[str, str]] = {}
MAIL = '<input name="mail" type="email">'
PAGES = {
    "/": '<a href="/join">Join</a> <a href="/in">Enter</a> <a href="/forgot">Forgot it?</a> <a href="/looks">Looks</a>',
    "/join": f'<form method="post">{MAIL}<input name="word" type="password"><button>Register</button></form>',
    "/in": f'<form method="post">{MAIL}<input name="word" type="password"><button>Sign in</button></form>',
    "/forgot": f'<form method="post">{MAIL}<button>Next</button></form>',
    "/looks": '<form method="post" action="/theme"><button>Darker</button></form>',
}


class Accounts(BaseHTTPRequestHandler):
    def answer(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f'<!doctype html><title>Accounts</title>{body} <a href="/">Home</a>'.encode())

    def do_GET(self) -> None:
        self.answer(200 if self.path in PAGES else 404, PAGES.get(self.path, ""))

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        try:
            if self.path == "/join":
                USERS[form["mail"]] = form
                self.answer(200, "Welcome")
            elif self.path == "/in":
                is_right = USERS.get(form["mail"]) == form
                self.answer(200, "Welcome back" if is_right else PAGES["/refused"])
            elif self.path == "/forgot":
                self.answer(200, USERS[form["mail"]]["name"] if form["mail"] in USERS else "Nobody has that address")
            else:
                self.answer(403, "CSRF verification failed")
        except KeyError:
            traceback.print_exc()
            self.answer(500, "Sorry")


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Accounts).serve_forever()
