org: org.yaml
deploy: [purchase.yaml]
start: 2027-03-01T09:00:00Z
defaults:
  definition: PURCHASE
  id: P-1
  document: { unit: LAB, total: 100, currency: EUR, kind: tools }

scenarios:
  - name: the walk stops at the first manager whose limit covers the amount
    steps:
      - { as: buyer, submit: {} }
      - expect: { route: [FIRST], open: { FIRST: [lead] } }
      - { as: head, approve: FIRST, refused: NOT_A_CANDIDATE }
      - { as: buyer, submit: { revision: 2, document: { total: 100.01 } } }
      - expect: { open: { FIRST: [head] } }

  - name: the grant must cover the unit and the commodity
    steps:
      - { as: buyer, submit: { document: { unit: HQ } } }
      - expect: { open: { FIRST: [head] } }
      - { as: buyer, submit: { revision: 2, document: { unit: HQ, kind: travel } } }
      - expect: { open: { FIRST: [chief] } }

  - name: the amount is taken at the rate of the submission
    steps:
      - { as: buyer, submit: { document: { total: 200, currency: USD } } }
      - org: { rates: [{ from: USD, to: EUR, rate: 2, since: 2027-03-01 }] }
      - expect: { open: { FIRST: [lead] } }

  - name: a lowered limit moves an open step up
    steps:
      - { as: buyer, submit: {} }
      - org: { users: [{ id: lead, roles: [{ role: budget, limit: 99 EUR }] }] }
      - { as: lead, approve: FIRST, refused: NOT_A_CANDIDATE }
      - { as: head, approve: FIRST }
      - expect: { state: approved }

  - name: the walk passes over an editor and a leaver
    steps:
      - org: { users: [{ id: head, active: false }] }
      - { as: buyer, submit: { editors: [lead] } }
      - expect: { open: { FIRST: [chief] } }

  - name: an absent manager is passed over, unless somebody stands in
    steps:
      - org: { users: [{ id: lead, absent: { from: 2027-03-01, until: 2027-03-02 } }] }
      - { as: buyer, submit: {} }
      - expect: { open: { FIRST: [head] } }
      - org: { users: [{ id: lead, absent: { from: 2027-03-01, until: 2027-03-02, substitute: deputy } }] }
      - expect: { open: { FIRST: [deputy] } }

  - name: a second walk passes over whoever decided the first
    steps:
      - { as: buyer, submit: { document: { total: 2000 } } }
      - { as: head, approve: FIRST }
      - expect: { open: { SECOND: [chief] } }

  - name: above every limit the step falls back, or else blocks
    steps:
      - { as: buyer, submit: { document: { total: 50001 } } }
      - { as: board, approve: FIRST }
      - expect: { blocked: NO_ELIGIBLE_APPROVER }

  - name: a unit has its own parameter or its nearest parent's, and none is an error
    steps:
      - { as: buyer, submit: { document: { total: 1000 } } }
      - expect: { route: [FIRST] }
      - { as: buyer, submit: { revision: 2, document: { unit: SHOP } } }
      - expect: { route: [FIRST, SECOND] }
      - { as: buyer, submit: { revision: 3, document: { unit: ABROAD } }, refused: INVALID_DOCUMENT }
