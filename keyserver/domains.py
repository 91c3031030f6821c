"""The proof of a domain, by a TXT record."""

import dns.exception
import dns.resolver

from identitylm import NotAllowedError, PublicKey
from identitylm.directory.protocol import signatures
from keyserver.settings import dns_address


def check(key: PublicKey, dns_server: str) -> None:
    name, value = signatures.domain_record(key)
    try:
        found = _texts(name, dns_server)
    except dns.exception.DNSException:
        raise NotAllowedError(
            f"the DNS gave no answer for {name}",
            f"see that it has a TXT record with the value {value}, and try again later",
        ) from None
    if value.encode() not in found:
        raise NotAllowedError(
            f"{name} has no TXT record with this key",
            f"add one with the value {value}, and try again",
        )


def _texts(name: str, dns_server: str) -> list[bytes]:
    resolver = dns.resolver.Resolver(configure=not dns_server)
    if dns_server:
        address, resolver.port = dns_address(dns_server)
        resolver.nameservers = [address]
    try:
        records = resolver.resolve(f"{name}.", "TXT", lifetime=5)
    except (dns.resolver.NXDOMAIN, dns.resolver.NoAnswer):
        return []
    return [b"".join(record.strings) for record in records]
