"""Recognise Hadoop's error for a missing Kerberos ticket, and say what to do."""

from sparkmr.errors import UsageError

_REFUSED = "Client cannot authenticate via:[TOKEN, KERBEROS]"


def lacks_ticket(hadoops_error: str) -> bool:
    return _REFUSED in hadoops_error or "No valid credentials provided" in hadoops_error


def no_ticket() -> UsageError:
    return UsageError(
        "the cluster uses Kerberos, and there is no valid ticket for it",
        hint="get one with kinit, or with kinit -kt KEYTAB PRINCIPAL",
    )
