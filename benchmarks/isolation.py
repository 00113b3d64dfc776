"""A network namespace with only loopback in it, which is the one place where Ray is started."""

import socket
import subprocess
import sys
from pathlib import Path

ISOLATED = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
NO_NAMESPACE = "Ray is started only in a network namespace, which needs Linux, unshare and ip."


def can_isolate() -> bool:
    command = ["env", *ISOLATED, "true"]
    return sys.platform == "linux" and subprocess.run(command, capture_output=True).returncode == 0


def is_isolated() -> bool:
    """Whether there is no route to any other machine."""
    if sys.platform != "linux":
        return False
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    cards = {name for _, name in socket.if_nameindex()} - {"lo"}
    return not routes and not any(_is_up(card) for card in cards)


def attempts_to_leave() -> int:
    """How often any process in this namespace has tried an address that it has no route to."""
    names, values = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    count = int(values[names.index("OutNoRoutes")])
    if (ipv6 := Path("/proc/net/snmp6")).exists():
        count += int(dict(map(str.split, ipv6.read_text().splitlines()))["Ip6OutNoRoutes"])
    return count


def _is_up(card: str) -> bool:
    return bool(subprocess.check_output(["ip", "link", "show", card, "up"]))
