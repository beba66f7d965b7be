org: org.yaml
deploy: [order.yaml]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00
defaults:
  definition: ORDER
  id: D-1
  document: { unit: SALES, amount: 100, currency: EUR }

scenarios:
  - name: an operator corrects only within their unit, and never their own document
    steps:
      - { as: clerk, submit: { editors: [operator-2] } }
      - { as: operator-abroad, reassign: LEAD, to: head, reason: away, refused: NOT_PERMITTED }
      - { as: operator-2, reassign: LEAD, to: head, reason: away, refused: EDITOR_CANNOT_APPROVE }
      - { as: operator-1, reassign: LEAD, to: checker, reason: away, refused: NOT_A_CANDIDATE }
      - { as: operator-1, reassign: LEAD, to: head, reason: away }
      - expect: { open: { LEAD: [head] }, events: { correction.applied: 1 } }
      - { as: lead, approve: LEAD, refused: NOT_A_CANDIDATE }

  - name: a step that is routed by role goes only to somebody with that role
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: finance-1, claim: FINANCE }
      - { as: operator-1, reassign: FINANCE, to: chief, reason: quicker, refused: OUT_OF_SCOPE }
      - { as: operator-1, reassign: FINANCE, to: finance-2, reason: on leave }
      - expect: { open: { FINANCE: [finance-2] } }

  - name: reopening an approval voids the decisions from that step on
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: operator-1, reopen: FINANCE, reason: early, refused: ILLEGAL_TRANSITION }
      - { as: finance-1, approve: FINANCE }
      - { as: finance-1, take-back: FINANCE, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, reopen: FINANCE, refused: REASON_REQUIRED }
      - { as: operator-1, reopen: FINANCE, reason: wrong rate shown }
      - { as: lead, confirm-correction: {}, refused: NOT_PERMITTED }
      - { as: operator-2, confirm-correction: {} }
      - expect: { state: pending, decided: { LEAD: [lead] }, open: { FINANCE: [finance-1, finance-2] } }

  - name: a correction that is declined, or overtaken by a revision, does nothing
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, reject: LEAD, reason: too dear }
      - { as: operator-1, reopen: LEAD, reason: misread }
      - { as: operator-2, decline-correction: {}, reason: it was clear }
      - { as: operator-2, confirm-correction: {}, refused: NOT_FOUND }
      - { as: operator-1, reopen: LEAD, reason: misread }
      - { as: clerk, submit: { revision: 2 } }
      - { as: operator-2, confirm-correction: {}, revision: 1, refused: NOT_FOUND }
      - expect: { revision: 1, state: rejected }

  - name: moving to a new version takes two operators
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: operator-1, move-to-current-version: {}, reason: new policy, refused: ILLEGAL_TRANSITION }
      - deploy: [order-v2.yaml]
      - { as: operator-1, move-to-current-version: {}, reason: new policy }
      - expect: { route: [LEAD, FINANCE] }
      - { as: operator-2, confirm-correction: {} }
      - expect: { route: [CHIEF], open: { CHIEF: [chief] }, decided: {} }
      - { as: finance-1, approve: FINANCE, refused: TASK_NOT_OPEN }

  - name: an operator cancels a duplicate, and attaches evidence without touching the approval
    steps:
      - { as: clerk, submit: {} }
      - { as: clerk, submit: { id: D-2 } }
      - { as: lead, approve: LEAD }
      - { as: operator-1, attach-evidence: quote.txt, reason: it came by post }
      - expect: { decided: { LEAD: [lead] } }
      - { as: clerk, cancel: {}, duplicateOf: D-1, reason: twice, refused: NOT_PERMITTED }
      - { as: operator-1, cancel: {}, duplicateOf: D-1, reason: sent twice }
      - expect: { state: cancelled, events: { correction.applied: 2 } }

  - name: a cause has one case, however often it is seen
    steps:
      - { as: clerk, submit: {} }
      - org: { users: [{ id: lead, active: false }] }
      - org: { users: [{ id: lead, active: true }] }
      - expect: { blocked: null, cases: [] }
      - org: { users: [{ id: lead, active: false }] }
      - expect: { cases: [NO_ELIGIBLE_APPROVER], events: { case.opened: 1, case.reopened: 1 } }
      - { as: clerk, cancel: {}, reason: gave up }
      - expect: { cases: [] }
