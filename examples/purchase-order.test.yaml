# Run with: paraf test examples
org: org.yaml
deploy: [purchase-order.yaml]
start: 2027-03-01T09:00:00Z
defaults:
  definition: PO_APPROVAL
  id: PO-1
  document: { total: 2500, currency: EUR, vendor: V-100, costCenter: CC-100 }

scenarios:
  - name: the supervisor signs, then the budget owner
    steps:
      - { as: buyer, submit: {} }
      - expect: { route: [SUPERVISOR, BUDGET], open: { SUPERVISOR: [supervisor] } }
      - { as: supervisor, approve: SUPERVISOR }
      - { as: budget-owner, approve: BUDGET }
      - expect: { state: approved, decided: { SUPERVISOR: [supervisor], BUDGET: [budget-owner] } }

  - name: finance signs above 10,000 EUR, in any currency
    steps:
      - { as: buyer, submit: { document: { total: 10000 } } }
      - expect: { route: [SUPERVISOR, BUDGET] }
      - { as: buyer, submit: { id: PO-2, document: { total: 10000.01 } } }
      - expect: { route: [SUPERVISOR, BUDGET, FINANCE] }
      - { as: buyer, submit: { id: PO-3, document: { total: 11000, currency: USD } } }
      - expect: { route: [SUPERVISOR, BUDGET] }

  - name: an order above the approver's limit needs the director
    steps:
      - { as: buyer, submit: { document: { total: 80000 } } }
      - { as: supervisor, approve: SUPERVISOR }
      - { as: budget-owner, approve: BUDGET }
      - expect: { open: { FINANCE: [finance-director] } }
      - { as: finance, approve: FINANCE, refused: OVER_AUTHORITY_LIMIT }
      - { as: finance-director, approve: FINANCE }
      - expect: { state: approved }

  - name: the buyer cannot approve their own order
    steps:
      - { as: buyer, submit: {} }
      - { as: buyer, approve: SUPERVISOR, refused: MAKER_CANNOT_APPROVE }
      - expect: { state: pending, events: { decision.refused: 1 } }

  - name: a changed total needs every signature again
    steps:
      - { as: buyer, submit: {} }
      - { as: supervisor, approve: SUPERVISOR }
      - { as: buyer, submit: { revision: 2, document: { total: 9000 } } }
      - expect: { revision: 1, state: superseded }
      - expect: { state: pending, decided: {}, open: { SUPERVISOR: [supervisor] } }
