"""A root, an intermediate and a certificate for this machine, made once for each run."""

import functools
import ssl
import subprocess
import tempfile
from pathlib import Path

EC = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256")
_FOLDER = tempfile.TemporaryDirectory(prefix="gort-e2e-")


def openssl(*arguments):
    return subprocess.run(("openssl", *arguments), capture_output=True, check=True).stdout


@functools.cache
def issue(name, issuer=None, key_type=EC):
    """Returns the files of the certificate and its key. Most names are authorities."""
    cert, key = (Path(_FOLDER.name) / f"{name}-{key_type[1]}.{end}" for end in ("crt", "key"))
    arguments = ["-subj", f"/CN={name}", "-out", cert, "-keyout", key, *key_type]
    if issuer:
        arguments += ["-CA", issuer[0], "-CAkey", issuer[1]]
    if name == "localhost":
        arguments += ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1",
                      "-addext", "basicConstraints=CA:FALSE"]
    elif name == "client":
        arguments += ["-addext", "subjectAltName=URI:spiffe://test/client",
                      "-addext", "basicConstraints=CA:FALSE"]
    else:
        arguments += ["-addext", "keyUsage=keyCertSign"]
    openssl("req", "-x509", "-noenc", *arguments)
    return cert, key


def root():
    return issue("root")[0]


def parts(key_type=EC):
    """The server's certificate, the intermediate one and the key, as PEM."""
    intermediate = issue("intermediate", issue("root"))
    cert, key = issue("localhost", intermediate, key_type)
    return cert.read_bytes(), intermediate[0].read_bytes(), key.read_bytes()


def expired():
    """A certificate for the key of parts(). Only `openssl ca` takes dates in every version."""
    with tempfile.TemporaryDirectory(dir=_FOLDER.name) as name:
        key, request, config, index = (Path(name) / each for each in ("key", "csr", "cnf", "index"))
        key.write_bytes(parts()[2])
        index.touch()
        config.write_text(f"[old]\ndatabase={index}\nserial={name}/serial\npolicy=any\n"
                          "[any]\ncommonName=supplied\n")
        openssl("req", "-new", "-key", key, "-subj", "/CN=old", "-out", request)
        return openssl("ca", "-batch", "-notext", "-config", config, "-name", "old", "-selfsign",
                       "-keyfile", key, "-in", request, "-outdir", name, "-rand_serial",
                       "-md", "sha256", "-startdate", "20000101000000Z",
                       "-enddate", "20010203040506Z")


@functools.cache
def flags():
    cert, intermediate, key = parts()
    files = Path(_FOLDER.name) / "fullchain.pem", Path(_FOLDER.name) / "privkey.pem"
    files[0].write_bytes(cert + intermediate)
    files[1].write_bytes(key)
    return "--tls-cert", files[0], "--tls-key", files[1]


@functools.cache
def client_context():
    """Believes the root alone, so a handshake works only if the server sends the chain."""
    return ssl.create_default_context(cafile=root())
