org: org.yaml
deploy: [../refund/refund.yaml, ../command.yaml]
start: 2026-12-31T00:00:00Z
defaults:
  definition: REFUND
  document: { orderVersion: 1, entity: HQ, currency: EUR }

scenarios:
  - name: one refund is paid, one may have been, and one waits
    steps:
      - { as: support-agent, submit: { id: RF-1002, document: { order: SO-502, amount: "120.00", refunded: "120.00" } } }
      - wait: PT2H
      - { as: finance, approve: FINANCE }
      - { as: refund-worker, begin: { document: { order: SO-502, amount: "120.00", refunded: "120.00" } } }
      - { as: refund-worker, report: done, reason: The payment service confirmed it. }
      - wait: PT9H
      - { as: support-agent, submit: { id: RF-1003, document: { order: SO-503, amount: "75.50", refunded: "75.50" } } }
      - wait: PT3H
      - { as: finance, approve: FINANCE }
      - { as: refund-worker, begin: { document: { order: SO-503, amount: "75.50", refunded: "75.50" } } }
      - { as: refund-worker, report: unknown, reason: The payment service did not reply. }
      - expect: { state: unknown }
      - wait: PT8H
      - as: support-agent
        submit:
          id: RF-1001
          document: { order: SO-501, amount: "49.90", refunded: "49.90" }
          proposal:
            current: { refunded: "0.00" }
            reason: The parcel arrived damaged.
            sources: ["Order SO-501, version 1"]
            consequences: [49.90 EUR goes back to the customer's card for good.]
