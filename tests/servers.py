"""Stream servers on loopback, which show a figure that stands in a yard."""

import base64
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import av
import cv2

from tests import yard

FPS, USER, PASSWORD = 20, "admin", "s3cret"
_GROUND = next(yard.frames(yard.walk(2, 0, [0]), yard.shape(None)))


def frame_at(number):
    """It walks in after a second, and stops."""
    frame, left = _GROUND.copy(), min(5 * (number - FPS), 100)
    frame[60:100, max(left, 0) : max(left + 16, 0)] = 20, 20, 90
    return frame


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        camera = self.server
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            return self._answer(401, {"WWW-Authenticate": 'Basic realm="camera"', "Content-Length": "0"})
        if callable(camera.recording):
            self._answer(200, {})
            with suppress(OSError):
                return self.wfile.writelines(camera.recording())
            return None
        if camera.recording:
            self._answer(200, {"Content-Length": str(len(camera.recording))})
            return self.wfile.write(camera.recording)
        if not camera.on.is_set():
            return self._answer(503, {"Content-Length": "0"})
        self._answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        with suppress(OSError):
            while camera.on.is_set():
                data = cv2.imencode(".jpg", frame_at(next(camera.numbers)))[1].tobytes()
                self.wfile.write(
                    b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(data), data)
                )
                time.sleep(1 / FPS)

    def _answer(self, status, headers):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def http_camera(recording=None, certificate=None):
    """Yields the address, and an Event that is cleared for an outage. `recording` is bytes, or yields them live."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.on, server.numbers, server.recording = threading.Event(), count(), recording
        server.on.set()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            host = f"{'https' if certificate else 'http'}://{USER}:{PASSWORD}@127.0.0.1:{server.server_port}"
            yield f"{host}/video?password={PASSWORD}", server.on
        finally:
            server.on.clear(), server.shutdown()


@contextmanager
def rtsp_camera(folder):
    """The same from MediaMTX. The figure waits for a viewer."""
    port, on, done, numbers = free_port(), threading.Event(), threading.Event(), count()
    address = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{port}/video"
    (folder / "mediamtx.yml").write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\nrtmp: false\nhls: false\nwebrtc: false\nsrt: false\n"
        f"authInternalUsers:\n- user: {USER}\n  pass: {PASSWORD}\n"
        "  permissions: [{action: publish}, {action: read}]\n"
        "paths: {video: {}}\n"
    )

    def publish():
        while on.wait() and not done.is_set():
            with av.open(address, "w", "rtsp", {"rtsp_transport": "tcp"}) as container:
                stream = container.add_stream("libx264", FPS, {"tune": "zerolatency", "g": "5"}, width=320, height=200)
                while on.is_set() and not done.is_set():
                    number = next(numbers) - FPS if "is reading" in log.read_text() else 0
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(frame_at(number), "bgr24")))
                    time.sleep(1 / FPS)

    log = folder / "mediamtx.log"
    with log.open("w") as file, subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder, stdout=file) as server:
        publisher = threading.Thread(target=publish, daemon=True)
        try:
            until(lambda: "listener opened" in log.read_text())
            on.set(), publisher.start()
            until(lambda: "is publishing" in log.read_text())
            yield address, on
        finally:
            done.set(), on.set()
            publisher.is_alive() and publisher.join()
            server.terminate()
