"""An SMTP server on the given loopback port. It adds each mail to the given file as a line of JSON."""

import asyncio
import json
import ssl
import threading
from argparse import ArgumentParser
from email import message_from_bytes, policy
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session

parser = ArgumentParser()
parser.add_argument("port", type=int)
parser.add_argument("mails", type=Path)
parser.add_argument("--refuse", choices=["greeting", "EHLO", "MAIL"], help="the step that gets 554")
parser.add_argument("--login", help="USER:PASSWORD, required after STARTTLS with certificate.pem and key.pem")
parser.add_argument("--linger", type=int, default=0, help="seconds between taking a mail and saying so")
options = parser.parse_args()


class Sink:
    async def handle_RCPT(self, _server: SMTP, _session: Session, envelope: Envelope, to: str, _: list[str]) -> str:
        if to.startswith("gone@"):
            return "550 no such mailbox"
        envelope.rcpt_tos.append(to)
        return "250 OK"

    async def handle_DATA(self, _server: SMTP, session: Session, envelope: Envelope) -> str:
        message = message_from_bytes(envelope.original_content or b"", policy=policy.default)
        mail = {"to": envelope.rcpt_tos, "headers": dict(message.items()), "text": message.get_content()}
        with options.mails.open("a") as mails:
            mails.write(json.dumps(mail | {"client": session.host_name}) + "\n")
        await asyncio.sleep(options.linger)
        return "250 OK"


class Refusing(SMTP):
    step = "greeting"

    async def push(self, status: str | bytes) -> None:
        await super().push("554 no service" if self.step == options.refuse else status)

    async def smtp_EHLO(self, hostname: str) -> None:
        self.step = "EHLO"
        await super().smtp_EHLO(hostname)

    async def smtp_MAIL(self, arg: str | None) -> None:
        self.step = "MAIL"
        await super().smtp_MAIL(arg)


def authenticate(_server: SMTP, _session: Session, _envelope: Envelope, _how: str, given: LoginPassword) -> AuthResult:
    return AuthResult(success=b":".join(given).decode() == options.login, handled=False)


class Listener(Controller):
    def factory(self) -> SMTP:
        if not options.login:
            return Refusing(Sink(), hostname="sink", enable_SMTPUTF8=True)
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain("certificate.pem", "key.pem")
        return SMTP(Sink(), hostname="sink", tls_context=tls, auth_required=True, authenticator=authenticate)


Listener(None, hostname="127.0.0.1", port=options.port, ready_timeout=60).start()
threading.Event().wait()
