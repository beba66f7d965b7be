#!/usr/bin/env python3
"""Verifies a bundle's evidence.json without Paraf. Needs OpenSSL 3.

Usage: verify-evidence.py BUNDLE.zip PUBLIC.pem
"""

import json
import subprocess
import sys
from base64 import b64decode
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"altered: {fault}")


def number(value: int) -> bytes:
    return value.to_bytes(8, "big")


def digest(*fields: bytes) -> bytes:
    return sha256(b"".join(number(len(field)) + field for field in fields)).digest()


def opened(signed: dict[str, str], key: str) -> Any:
    with TemporaryDirectory() as folder:
        body, signature = Path(folder, "body"), Path(folder, "signature")
        body.write_bytes(signed["body"].encode())
        signature.write_bytes(bytes.fromhex(signed["signature"]))
        verify = ["openssl", "pkeyutl", "-verify", "-pubin", "-inkey", key, "-rawin"]
        outcome = subprocess.run([*verify, "-in", body, "-sigfile", signature], stdout=subprocess.DEVNULL, check=False)
        require(outcome.returncode == 0, "a checkpoint's signature")
    return json.loads(signed["body"])


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def sealed_digests(tree: str, pages: list[list[str]]) -> set[str]:
    by_digest = {digest(b"page", bytes.fromhex("".join(page))).hex(): page for page in pages}
    reached = [tree]
    for known in reached:
        reached.extend(by_digest.pop(known, []))
    return set(reached)


def check_chain(chain: dict[str, Any], sealed: set[str], files: dict[str, str]) -> None:
    root, head, parts, erased_below = bytes.fromhex(chain["root"]), bytes(32), {}, 0
    for seq, entry in enumerate(chain["entries"], 1):
        head = digest(head, root, number(seq), entry.encode())
        for event in json.loads(entry)["events"]:
            if event["type"] == "document.erased":
                erased_below = event["partsBelow"]
            for found in objects_in(event):
                if found.keys() == {"part", "digest"}:
                    parts[str(found["part"])] = found["digest"]
                if "definitionChecksum" in found:
                    require(files.get(found["definition"]) == found["definitionChecksum"], "a definition")
    require(digest(b"head", root, number(len(chain["entries"])), head).hex() in sealed, f"the chain {root.hex()}")
    held = {part: sha256(b64decode(data)).hexdigest() for part, data in chain["parts"].items()}
    kept = {part: checksum for part, checksum in parts.items() if int(part) >= erased_below}
    require(held == kept, f"a part of the chain {root.hex()}")


def main(path: str, key: str) -> None:
    bundle = json.loads(ZipFile(path).read("evidence.json"))
    checkpoint = opened(bundle["checkpoint"], key)
    last_break = bundle["lastBreak"] and opened(bundle["lastBreak"], key)["number"]
    require(last_break == checkpoint["lastBreak"], "the last break")
    sealed = sealed_digests(checkpoint["tree"], bundle["pages"])
    files = {file["id"]: sha256(b64decode(file["content"])).hexdigest() for file in bundle["definitions"]}
    for chain in bundle["chains"]:
        check_chain(chain, sealed, files)
    print(f"documents verified: {len(bundle['chains'])}, as sealed at {checkpoint['at']}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
