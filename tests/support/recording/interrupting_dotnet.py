"""interrupting_dotnet.py TRACE N: stands in for a .NET runtime's diagnostics socket.

A trace that is stopped gets the gzipped TRACE. The Nth request for one is never answered: its
sender gets Ctrl-C while it waits.
"""
import array
import fcntl
import gzip
import os
import signal
import socket
import struct
import sys
import termios
import time

HEADER = struct.Struct("<14sHBBH")
MAGIC = b"DOTNET_IPC_V1"
STOP_TRACE = 1


def reply(session):
    return HEADER.pack(MAGIC, HEADER.size + 8, 0xFF, 0, 0) + struct.pack("<Q", session)


def interrupt(caller):
    """A caller that has read the first byte of its answer is waiting for the rest."""
    caller.sendall(MAGIC[:1])
    unread = array.array("i", [1])
    while unread[0]:
        time.sleep(0.001)
        fcntl.ioctl(caller, termios.TIOCOUTQ, unread)
    pid = struct.unpack("3i", caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
    print("interrupted", flush=True)
    os.kill(pid, signal.SIGINT)


def main():
    with gzip.open(sys.argv[1]) as file:
        trace = file.read()
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"dotnet-diagnostic-{os.getpid()}-0-socket")
    listener.listen()
    print("ready", flush=True)
    sessions = []
    while True:
        caller = listener.accept()[0]
        header = caller.recv(HEADER.size, socket.MSG_WAITALL)
        if not header:  # it only asked who listens
            continue
        _, size, _, command, _ = HEADER.unpack(header)
        payload = caller.recv(size - HEADER.size, socket.MSG_WAITALL)
        if command == STOP_TRACE:
            with sessions[struct.unpack("<Q", payload)[0] - 1] as session:
                session.sendall(trace)
            continue
        sessions.append(caller)
        if len(sessions) == int(sys.argv[2]):
            interrupt(caller)
        else:
            caller.sendall(reply(len(sessions)))


main()
