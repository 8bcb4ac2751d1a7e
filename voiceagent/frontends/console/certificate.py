"""A self-signed certificate, for a console that serves TLS without one of the user's own."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from voiceagent.frontends.console.access import ip_address, write_private

LASTS = timedelta(days=800)  # Apple's devices refuse one that lasts over 825


def self_signed(data_dir: Path, names: Sequence[str]) -> Path:
    """A file with the key and the certificate. It is kept while it fits, so that a browser asks about it only once."""
    path, now = data_dir / "console.pem", datetime.now(UTC)
    hosts = [x509.IPAddress(ip) if (ip := ip_address(name)) else x509.DNSName(name) for name in names if name.isascii()]
    with suppress(FileNotFoundError, ValueError, x509.ExtensionNotFound):
        kept = x509.load_pem_x509_certificate(path.read_bytes())
        named = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if set(hosts) <= set(named) and kept.not_valid_after_utc > now + timedelta(days=30):
            return path
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "voiceagent")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + LASTS)
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write_private(path, certificate.public_bytes(pem) + secret)
    return path
