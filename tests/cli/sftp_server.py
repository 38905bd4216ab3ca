"""An SFTP server on loopback, behind a relay that counts and breaks its connections."""

import contextlib
import re
import select
import socket
import subprocess
import threading
import time

from harness import TIMEOUT


class Rclone:
    def __init__(self, folder, own, *flags):
        log = own / "rclone.log"
        command = ["rclone", "serve", "sftp", folder, "--addr=127.0.0.1:0", "--config="]
        with log.open("w") as file:
            self.process = subprocess.Popen([*command, *flags], stdout=file, stderr=file)
        deadline = time.monotonic() + TIMEOUT
        while not (ready := re.search(r"listening on 127.0.0.1:(\d+)\n", log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise AssertionError(f"rclone did not start: {log.read_text()}")
            time.sleep(0.02)
        self.port = int(ready[1])

    def close(self):
        self.process.kill()
        self.process.wait()


class Relay:
    """SSH hides the requests, so this counts round trips: the client speaking after the server."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.server_port = None
        # Each connection is cut, or falls silent, once it has carried this much to the client.
        self.cut_after = self.stall_after = float("inf")
        self.most_allowed = float("inf")
        self.open = 0
        self.lock = threading.Lock()
        self.reset()
        threading.Thread(target=self.accept, daemon=True).start()

    def reset(self):
        self.connections = self.most_open = self.round_trips = self.bytes = 0

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                with self.lock:
                    self.connections += 1
                    if self.open >= self.most_allowed:
                        client.close()
                        continue
                    self.open += 1
                    self.most_open = max(self.most_open, self.open)
                threading.Thread(target=self.carry, args=(client,), daemon=True).start()

    def carry(self, client):
        address = ("127.0.0.1", self.server_port)
        with contextlib.suppress(OSError), client, socket.create_connection(address) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            carried, last = 0, server
            while carried < self.cut_after:
                ends = [client, server] if carried < self.stall_after else [client]
                speaker = select.select(ends, [], [])[0][0]
                if not (data := speaker.recv(65536)):
                    break
                with self.lock:
                    self.round_trips += speaker is client and last is server
                    self.bytes += len(data) if speaker is server else 0
                carried += len(data) if speaker is server else 0
                (client if speaker is server else server).sendall(data)
                last = speaker
            else:
                # libssh2 drops what arrives together with the break, which would blur the counts.
                time.sleep(0.3)
        with self.lock:
            self.open -= 1
