"""An SMTP server on the given loopback port. It adds each mail to the given file as a line of JSON."""

import json
import sys
import threading
from email import message_from_bytes, policy
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, Envelope, Session


class Sink:
    async def handle_RCPT(self, _server: SMTP, _session: Session, envelope: Envelope, to: str, _: list[str]) -> str:
        if to.startswith("gone@"):
            return "550 no such mailbox"
        envelope.rcpt_tos.append(to)
        return "250 OK"

    async def handle_DATA(self, _server: SMTP, _session: Session, envelope: Envelope) -> str:
        message = message_from_bytes(envelope.original_content or b"", policy=policy.default)
        mail = {"to": envelope.rcpt_tos, "headers": dict(message.items()), "text": message.get_content()}
        with Path(sys.argv[2]).open("a") as mails:
            mails.write(json.dumps(mail) + "\n")
        return "250 OK"


Controller(Sink(), hostname="127.0.0.1", port=int(sys.argv[1]), server_hostname="sink", ready_timeout=60).start()
threading.Event().wait()
