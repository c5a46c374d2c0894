"""Runs a command on a terminal of 24 by 80, and copies what it prints to standard output.

Each line of standard input is JSON: {"keys": text}, {"size": [rows, columns]} or {"signal": name}.
At the end, standard error has the exit status, and whether the terminal's modes are as they were.
"""
import fcntl, json, os, select, signal, struct, subprocess, sys, termios

master, slave = os.openpty()


def resize(rows, columns):
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))


resize(24, 80)
modes = termios.tcgetattr(slave)
child = subprocess.Popen(
    sys.argv[1:], stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
    preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
)
orders = open(0, "rb", buffering=0)
while True:
    ended = child.poll() is not None
    ready = select.select([master, orders], [], [], 0.05)[0]
    if master in ready:
        os.write(1, os.read(master, 4096))
    elif ended:
        break
    if orders in ready:
        order = json.loads(orders.readline() or '{"signal": "SIGKILL"}')
        if "keys" in order:
            os.write(master, order["keys"].encode())
        elif "size" in order:
            resize(*order["size"])
        else:
            child.send_signal(signal.Signals[order["signal"]])
json.dump({"status": child.returncode, "restored": termios.tcgetattr(slave) == modes}, sys.stderr)
