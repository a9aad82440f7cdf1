import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from support.common import ADULT, chartwork, reference_writes


@contextmanager
def serving(*arguments):
    """Gives the process and all that it printed before it began to wait."""
    command = [sys.executable, "-m", "cua_harness", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            for line in process.stdout:
                printed += line
                if "Ctrl-C" in line:
                    break
            yield process, printed
        finally:
            process.kill()


class Person:
    def __init__(self, printed, username, password):
        self.url = re.search(r"http://127\.0\.0\.1:\d+", printed)[0]
        self.opener = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        self.post("/login", username=username, password=password)

    def get(self, path, data=None):
        with self.opener.open(self.url + path, data, timeout=30) as response:
            return response.read().decode()

    def post(self, path, **fields):
        csrf = re.search(r'name="csrf" value="(\w+)"', self.get("/login"))[1]
        return self.get(path, urlencode(fields | {"csrf": csrf}).encode())


def test_a_new_file_gets_a_clinic_that_lasts_across_restarts(tmp_path):
    with serving("--db", tmp_path / "clinic.db", "--password", "open sesame") as (process, printed):
        assert "Registered Test Person" in Person(printed, "reception", "open sesame").post(
            "/do/register_patient", **ADULT
        )
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
    with serving("--db", tmp_path / "clinic.db") as (_, printed):
        assert "1 Test Road" in Person(printed, "doctor", "open sesame").get("/patients?text=test+person")


def test_a_person_works_a_task_and_gets_the_verdict(api):
    ((command, arguments),) = reference_writes(api, task := "front_office.check_in.booked_here", 3)
    for works, verdict, code in [(True, "PASSED", 0), (False, "FAIL token", 1)]:
        with serving("--task", task, "--seed", 3) as (process, printed):
            assert api.observation.instruction in printed and "booked_here" not in printed
            person = Person(printed, *re.search(r"sign in as (\S+) with the password (\S+)", printed).groups())
            if works:
                person.post(f"/do/{command}", **arguments)
            assert verdict in process.communicate("\n", timeout=30)[0] and process.returncode == code


def test_a_taken_port_is_named_before_anything_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = chartwork("serve", "--port", port, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (1, f"Error: Port {port} is already in use. Choose another with --port.\n")
    assert list(tmp_path.iterdir()) == []
