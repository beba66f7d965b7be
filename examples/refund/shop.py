#!/usr/bin/env python3
"""Stands in for your order system and your payment service. It has one order, and keeps it in memory.

Usage: shop.py PORT
"""

import json
import sys
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

from common import Json

order: Json = {"id": "SO-1", "version": 1, "entity": "HQ", "currency": "EUR", "paid": "120.00", "refunded": "0.00"}
payments: dict[str, Json] = {}


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.reply(*((200, order) if self.path == f"/orders/{order['id']}" else (404, {})))

    def do_POST(self) -> None:
        refund = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["Idempotency-Key"]
        if key not in payments:
            if (refund["order"], refund["orderVersion"]) != (order["id"], order["version"]):
                return self.reply(412, {})
            order["refunded"] = str(Decimal(order["refunded"]) + Decimal(refund["amount"]))
            order["version"] += 1
            payments[key] = {"id": f"PAY-{len(payments) + 1}", "status": "succeeded"}
        self.reply(201, payments[key])

    def reply(self, status: int, body: Json) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Shop)
    print(f"The shop is listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
