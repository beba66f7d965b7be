org: org.yaml
deploy: [order.yaml, purchase.yaml, invoice.yaml]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00
defaults:
  definition: ORDER
  id: D-1
  document: { unit: SALES, amount: 100, currency: EUR, commodity: IT, maintainer: head, order: O-1 }

scenarios:
  - name: a delegation is narrowed by amount, action and definition, and can be revoked
    steps:
      - { as: lead, delegate: { to: stand-in, until: 2027-04-01, limit: 80 EUR } }
      - { as: lead, delegate: { to: stand-in, until: 2027-04-01, definitions: [INVOICE] } }
      - { as: clerk, submit: {} }
      - expect: { open: { LEAD: [lead] } }
      - { as: lead, delegate: { to: stand-in, until: 2027-04-01, actions: [reject] } }
      - { as: stand-in, approve: LEAD, refused: NOT_A_CANDIDATE }
      - { as: lead, revoke-delegation: {} }
      - { as: stand-in, reject: LEAD, reason: no, refused: NOT_A_CANDIDATE }
      - { as: clerk, submit: { id: D-2, document: { currency: USD } } }
      - { as: stand-in, approve: LEAD }

  - name: scope and limit are the holder's, and both must be active
    steps:
      - { as: finance-1, delegate: { to: stand-in, until: 2027-04-01 } }
      - { as: clerk, submit: { document: { amount: 1001 } } }
      - { as: lead, approve: LEAD }
      - { as: stand-in, approve: FINANCE, refused: OVER_AUTHORITY_LIMIT }
      - { as: clerk, submit: { id: D-2 } }
      - { as: lead, approve: LEAD }
      - org: { users: [{ id: finance-1, active: false }] }
      - { as: stand-in, approve: FINANCE, refused: USER_INACTIVE }

  - name: a decision through a delegate counts against both
    steps:
      - { as: lead, delegate: { to: finance-1, until: 2027-04-01 } }
      - org: { users: [{ id: lead, roles: [{ role: finance }] }] }
      - { as: clerk, submit: {} }
      - { as: finance-1, approve: LEAD }
      - expect: { open: { FINANCE: [finance-2] } }

  - name: a delegate who is a candidate acts in their own name unless they say otherwise
    steps:
      - org: { users: [{ id: finance-2, roles: [{ role: finance, limit: 5000 EUR }] }] }
      - { as: finance-2, delegate: { to: finance-1, until: 2027-04-01 } }
      - { as: clerk, submit: { document: { amount: 2000 } } }
      - { as: lead, approve: LEAD }
      - { as: finance-1, approve: FINANCE, refused: OVER_AUTHORITY_LIMIT }
      - { as: finance-1, approve: FINANCE, for: chief, refused: NOT_A_CANDIDATE }
      - { as: finance-1, approve: FINANCE, for: finance-2 }
      - expect: { decided: { LEAD: [lead], FINANCE: [finance-1 for finance-2] } }

  - name: an absence blocks and clears by itself, and a claim lapses with it
    steps:
      - org: { users: [{ id: lead, absent: { from: 2027-03-02, until: 2027-03-02 } }] }
      - { as: clerk, submit: {} }
      - { as: lead, claim: LEAD }
      - at: 2027-03-02T00:00:00
      - expect: { blocked: NO_ELIGIBLE_APPROVER, events: { task.released: 1 } }
      - { as: lead, approve: LEAD, refused: NOT_A_CANDIDATE }
      - at: 2027-03-03T00:00:00
      - expect: { blocked: null, cases: [], open: { LEAD: [lead] } }

  - name: a definition forbids delegation, and with it substitution
    steps:
      - { as: any-buyer, delegate: { to: stand-in, until: 2027-04-01 } }
      - org: { users: [{ id: it-buyer, absent: { from: 2027-03-01, until: 2027-03-09, substitute: head } }] }
      - { as: clerk, submit: { definition: PURCHASE } }
      - { as: any-buyer, release: BUYING }
      - expect: { open: { BUYING: [any-buyer] } }

  - name: a definition takes only approved delegations
    steps:
      - { as: finance-1, delegate: { to: stand-in, until: 2027-04-01 } }
      - { as: clerk, submit: { definition: INVOICE } }
      - { as: stand-in, approve: PAY, refused: NOT_A_CANDIDATE }
      - { as: controller, approve-delegation: {} }
      - { as: stand-in, approve: PAY }
