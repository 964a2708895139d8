import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


class Note(dict):
    pass


notes = {1: Note(title="Milk", text="Oat"), 2: Note(title="Bread", text="Rye")}


def form(note):
    fields = "".join(f'<input name="{name}" value="{note.get(name, "")}">' for name in ["title", "text"])
    return f'<form method="post">{fields}<button>Speichern</button></form>'


def row(number, note):
    delete = f'<form method="post" action="/delete/{number}"><button>Delete</button></form>'
    return f'<li><a href="/edit/{number}">{note["title"]}</a> <span>by Ada</span> {delete}</li>'


class App(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/edit/"):
            body = form(notes.get(int(self.path[6:]), {}))
        elif self.path == "/new":
            body = form({})
        else:
            body = '<a href="/new">New</a><ul>' + "".join(row(*each) for each in notes.items()) + "</ul>"
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Notes</title>{body}".encode())

    def do_POST(self):
        sent = Note(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if self.path == "/new":
            notes[max(notes, default=0) + 1] = Note(title=sent["title"], text=sent["text"])
        elif self.path.startswith("/edit/"):
            notes[int(self.path[6:])] = sent
        else:
            notes.pop(int(self.path[8:]), None)
        self.send_response(303)
        self.send_header("Location", "/")
        self.end_headers()


ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), App).serve_forever()
