org: org.yaml
deploy: [screened.yaml, goodwill.yaml]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00
defaults:
  definition: SCREENED
  id: D-1
  document: { unit: SALES, amount: 100, currency: EUR, customer: A }

scenarios:
  - name: a service answers with one of its events, and nobody decides for it
    steps:
      - { as: clerk, submit: {} }
      - expect: { route: [LEAD, HEAD] }
      - { as: checker, approve: CHECK, refused: NOT_A_CANDIDATE }
      - { as: checker, callback: CHECK, event: APPROVE, refused: INVALID_REQUEST }
      - { as: checker, callback: CHECK, event: TIMEOUT, refused: INVALID_REQUEST }
      - { as: checker, callback: CHECK, event: CLEAR, result: { score: 0.25 } }
      - { as: checker, callback: CHECK, event: CLEAR, refused: TASK_NOT_OPEN }
      - { as: checker, callback: LEAD, event: APPROVE, refused: NOT_PERMITTED }
      - { as: lead, approve: LEAD }
      - { as: head, approve: HEAD }
      - expect: { state: pending }
      - { as: checker, callback: BUDGET, event: APPROVE }
      - expect: { state: approved }

  - name: a timeout with a transition takes it
    steps:
      - { as: clerk, submit: {} }
      - wait: PT1H
      - expect: { open: { BY_HAND: [controller] }, blocked: null }
      - { as: checker, callback: CHECK, event: CLEAR, refused: TASK_NOT_OPEN }

  - name: an operator retries a service step with a new clock, or fails it
    steps:
      - { as: clerk, submit: {} }
      - wait: PT50M
      - { as: operator-1, retry-service: CHECK, reason: it was restarted }
      - wait: PT50M
      - { as: checker, callback: CHECK, event: CLEAR }
      - { as: operator-1, fail-service: LEAD, reason: slow, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, fail-service: BUDGET, reason: it is gone for good }
      - expect: { state: rejected, open: {} }

  - name: sending back within a branch leaves the other branches alone
    steps:
      - { as: clerk, submit: { document: { amount: 600 } } }
      - { as: checker, callback: CHECK, event: CLEAR }
      - { as: chief, approve: CHIEF }
      - { as: lead, approve: LEAD }
      - { as: head, send-back: HEAD, to: CHIEF, reason: check, refused: INVALID_REQUEST }
      - { as: head, send-back: HEAD, to: LEAD, reason: check }
      - expect: { open: { LEAD: [lead] }, decided: { CHIEF: [chief] } }
      - { as: lead, send-back: LEAD, to: CHECK, reason: screen again }
      - expect: { open: {}, decided: {} }

  - name: unattended approvals are capped by count, for each key and period
    steps:
      - { as: clerk, submit: { definition: GOODWILL, id: G-1, document: { amount: 1 } } }
      - { as: clerk, submit: { definition: GOODWILL, id: G-2, document: { amount: 1 } } }
      - expect: { state: approved, route: [] }
      - { as: clerk, submit: { definition: GOODWILL, id: G-3, document: { amount: 1 } } }
      - expect: { state: pending, route: [REVIEW], events: { request.cap_reached: 1 } }
      - { as: clerk, submit: { definition: GOODWILL, id: G-4, document: { amount: 1, customer: B } } }
      - expect: { state: approved }
      - at: 2027-03-02T00:00:00
      - { as: clerk, submit: { definition: GOODWILL, id: G-5, document: { amount: 1 } } }
      - expect: { state: approved }

  - name: they are capped by sum too, and one without a key goes to review
    steps:
      - { as: clerk, submit: { definition: GOODWILL, id: G-1, document: { amount: 75, currency: USD } } }
      - { as: clerk, submit: { definition: GOODWILL, id: G-2, document: { amount: 40.01 } } }
      - expect: { state: pending }
      - { as: clerk, submit: { definition: GOODWILL, id: G-3, document: { amount: 40 } } }
      - expect: { state: approved }
      - { as: clerk, submit: { definition: GOODWILL, id: G-4, document: { amount: 1, customer: null } } }
      - expect: { state: pending }
