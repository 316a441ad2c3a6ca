"""Runs pi-lsp in a process that is forked after its imports, which are most of a short run's time.

`python fork_server.py serve SOCKET` is the server. `python fork_server.py run SOCKET ARGUMENTS…` stands in for
`pi-lsp ARGUMENTS…`: it lends the forked process its streams, folder and environment, and exits with its status.
"""

import _socket  # `socket` would double the time of `run`
import marshal
import os
import sys

_REQUEST_BYTES = 200_000


def run(address, arguments):
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
    connection.connect(address)
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    request = marshal.dumps((arguments, os.getcwd(), dict(os.environ)))
    connection.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
    os._exit(connection.recv(1)[0])


def serve(address):
    import select
    import signal
    import socket

    import pi_lsp.cli.command
    import pi_lsp.lsp.server
    import pi_lsp.store.price_table

    pi_lsp.store.price_table.packed_table()  # every test has an empty cache
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(address)
    listener.listen()
    print("ready", flush=True)
    while select.select([listener, sys.stdin], [], [])[0] == [listener]:  # until the tests end
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                request, streams, *_ = socket.recv_fds(connection, _REQUEST_BYTES, 3)
                if (child := os.fork()) == 0:
                    _become_pi_lsp(streams, *marshal.loads(request))
                connection.send(bytes([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) % 256]))
                os._exit(0)


def _become_pi_lsp(streams, arguments, folder, environment):
    import time

    from pi_lsp.cli.main import main

    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)  # the old one remembers that it was a file
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    sys.argv = ["pi-lsp", *arguments]
    main()


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve(sys.argv[2])
    else:
        run(sys.argv[2], sys.argv[3:])
