"""Notes behind a sign-in, with two planted faults: a note's page and the form that adds one."""

import os
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

USERS: dict[str, str] = {}
NOTES = [{"text": "Tea"}, {"text": "Milk"}, {"text": "Jam"}]
FIELDS = '<input name="user"><input name="word" type="password">'


class Notes(BaseHTTPRequestHandler):
    def answer(self, status: int, body: str = "", **headers: str) -> None:
        self.send_response(status)
        for name, value in {"Content_Type": "text/html", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Notes</title>{body}".encode())

    def do_GET(self) -> None:
        try:
            self.route(dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())))
        except KeyError:
            traceback.print_exc()
            self.answer(500, "Sorry")

    do_POST = do_GET

    def route(self, form: dict[str, str]) -> None:
        if self.path == "/register" and form:
            USERS[form["user"]] = form["word"]
            self.answer(303, Location="/login")
        elif self.path == "/register":
            self.answer(200, f'<form method="post">{FIELDS}<button>Register</button></form>')
        elif self.path == "/login" and form and USERS.get(form["user"]) == form["word"]:
            self.answer(303, Location="/", Set_Cookie="session=1; HttpOnly")
        elif self.path == "/login":
            self.answer(200, f'<form method="post">{FIELDS}<button>Log in</button></form><a href="/register">Join</a>')
        elif "session=1" not in self.headers.get("Cookie", ""):
            self.answer(303, Location="/login")
        elif self.path == "/logout":
            self.answer(303, Location="/login", Set_Cookie="session=0")
        elif self.path.startswith("/notes/"):
            self.answer(200, NOTES[int(self.path.removeprefix("/notes/"))]["author"])
        elif form:
            NOTES.append({"text": form["txet"]})
        else:
            links = "".join(f'<a href="/notes/{number}">{note["text"]}</a> ' for number, note in enumerate(NOTES))
            adding = '<form method="post"><input name="text"><button>Add</button></form>'
            self.answer(200, f'<a href="/logout">Log out</a> {links}{adding}')


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Notes).serve_forever()
