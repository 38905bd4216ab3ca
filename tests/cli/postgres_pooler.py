"""A pooler on loopback, for a server that trusts its clients. As PgBouncer does, it makes up the
process number that it gives at login, and lends the session that was used last."""

import select
import socket
import socketserver
import struct
import threading


def receive(peer, size):
    data = b""
    while len(data) < size:
        data += (part := peer.recv(size - len(data)))
        if not part:
            raise ConnectionError
    return data


def message(peer):
    head = receive(peer, 5)
    return head + receive(peer, struct.unpack("!i", head[1:])[0] - 4)


class Client(socketserver.BaseRequestHandler):
    def handle(self):
        pool, client = self.server, self.request
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        size = receive(client, 4)
        startup = size + receive(client, struct.unpack("!i", size)[0] - 4)
        session, greeting = pool.open(startup)
        session = pool.after_transaction(session)
        client.sendall(greeting)
        while True:
            if session in select.select([client, session] if session else [client], [], [])[0]:
                answer = message(session)
                if answer == b"Z\0\0\0\5I":
                    session = pool.after_transaction(session)
                client.sendall(answer)
            elif (request := message(client))[:1] == b"X":
                return
            else:
                session = session or pool.idle.pop()
                session.sendall(request)


class Pooler(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, test, server, by_transaction):
        super().__init__(("127.0.0.1", 0), Client)
        self.test, self.port, self.by_transaction, self.idle = test, server.port, by_transaction, []
        place = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"postgresql://postgres@{place}/postgres?sslmode=disable&gssencmode=disable"
        threading.Thread(target=self.serve_forever, daemon=True).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def open(self, startup):
        """A new session, and what to tell its first client."""
        session = self.test.enterContext(socket.create_connection(("127.0.0.1", self.port)))
        session.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        session.sendall(startup)
        greeting = []
        while not greeting or greeting[-1][:1] != b"Z":
            greeting.append(message(session))
        made_up = b"K" + struct.pack("!iii", 12, 2**30, 0)
        return session, b"".join(made_up if part[:1] == b"K" else part for part in greeting)

    def after_transaction(self, session):
        """The session, if its client keeps it."""
        if not self.by_transaction:
            return session
        self.idle.append(session)
        return None

    def handle_error(self, request, client_address):
        """Clients and sessions end at any moment."""
