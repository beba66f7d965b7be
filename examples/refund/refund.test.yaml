# Run with: paraf test examples
org: ../org.yaml
deploy: [refund.yaml]
start: 2027-03-01T09:00:00Z
defaults:
  definition: REFUND
  id: RF-1
  document: { order: SO-1, orderVersion: 3, entity: HQ, currency: EUR, amount: "19.99", refunded: "19.99" }

scenarios:
  - name: an approved refund is paid once, and only by the worker
    steps:
      - { as: support-agent, submit: {} }
      - { as: refund-worker, begin: {}, refused: NOT_EXECUTABLE }
      - { as: finance, approve: FINANCE }
      - { as: support-agent, begin: {}, refused: NOT_PERMITTED }
      - { as: refund-worker, begin: {} }
      - { as: refund-worker, report: done }
      - { as: refund-worker, begin: {}, refused: NOT_EXECUTABLE }
      - expect: { state: executed }

  - name: an amount is in whole cents, and above zero
    steps:
      - { as: support-agent, submit: { document: { amount: "19.999" } }, refused: INVALID_DOCUMENT }
      - { as: support-agent, submit: { document: { amount: "0.00" } }, refused: INVALID_DOCUMENT }

  - name: a refund above the approver's limit needs the director
    steps:
      - { as: support-agent, submit: { document: { amount: "50000.01", refunded: "50000.01" } } }
      - expect: { open: { FINANCE: [finance-director] } }

  - name: a change to the order voids the approval
    steps:
      - { as: support-agent, submit: {} }
      - { as: finance, approve: FINANCE }
      - { as: refund-worker, begin: { document: { orderVersion: 4 } }, refused: FINGERPRINT_CHANGED }
      - expect: { state: superseded }

  - name: an approval holds for a day
    steps:
      - { as: support-agent, submit: {} }
      - { as: finance, approve: FINANCE }
      - wait: PT24H
      - { as: refund-worker, begin: {}, refused: APPROVAL_EXPIRED }

  - name: after a worker falls silent, nothing is paid until an operator has looked
    steps:
      - { as: support-agent, submit: {} }
      - { as: finance, approve: FINANCE }
      - { as: refund-worker, begin: {} }
      - wait: PT5M
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN] }
      - { as: refund-worker, begin: {}, refused: NOT_EXECUTABLE }
      - { as: operator, reconcile: done, reason: It is on the card statement. }
      - expect: { state: executed, cases: [] }
