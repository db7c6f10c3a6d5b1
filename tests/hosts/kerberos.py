"""An MIT Kerberos realm for the hosts, and the settings that make Hadoop use it."""

import subprocess
from pathlib import Path

from tests.hosts.network import MASTER, SITE, WORKERS, Host

REALM = "SPARKMR.TEST"
_KEYTAB = str(SITE / "daemons.keytab")
_DAEMON = f"hadoop/_HOST@{REALM}"

HADOOP_SITE = {
    "hadoop.security.authentication": "kerberos",
    "hadoop.proxyuser.gateway.hosts": "*",
    "hadoop.proxyuser.gateway.users": "*",
    "dfs.block.access.token.enable": "true",
    "ignore.secure.ports.for.testing": "true",  # A DataNode otherwise insists on HTTPS or on jsvc.
    "dfs.namenode.kerberos.principal": _DAEMON,
    "dfs.namenode.keytab.file": _KEYTAB,
    "dfs.datanode.kerberos.principal": _DAEMON,
    "dfs.datanode.keytab.file": _KEYTAB,
    "yarn.resourcemanager.principal": _DAEMON,
    "yarn.resourcemanager.keytab": _KEYTAB,
    "yarn.nodemanager.principal": _DAEMON,
    "yarn.nodemanager.keytab": _KEYTAB,
}

KRB5_CONF = f"""\
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
udp_preference_limit = 1
forwardable = true

[realms]
{REALM} = {{
  kdc = {MASTER}
  database_name = {SITE}/kdc
  key_stash_file = {SITE}/kdc.stash
}}
"""


def start_realm(master: Host, root: Path, users: list[str]) -> None:
    """Start a KDC, which ends with its host. Give each host its keytab, and `root` each user's."""
    master.run("kdb5_util", "create", "-s", "-P", "test", stdout=subprocess.DEVNULL)
    principals = {f"hadoop/{host}": root / host / "daemons.keytab" for host in [MASTER, *WORKERS]}
    principals |= {user: root / f"{user}.keytab" for user in users}
    for principal, keytab in principals.items():
        requests = f"addprinc -randkey {principal}\nktadd -k {SITE}/new.keytab {principal}\n"
        master.run("kadmin.local", input=requests.encode(), capture_output=True)
        (master.folder / "new.keytab").rename(keytab)
    master.run("krb5kdc")
