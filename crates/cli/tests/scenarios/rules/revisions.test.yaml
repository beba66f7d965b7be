org: org.yaml
deploy: [expense.yaml]
start: 2027-03-01T09:00:00Z
defaults:
  definition: EXPENSE
  id: D-1
  document: { amount: 100, currency: EUR, unit: N-1 }

scenarios:
  - name: the same revision again changes nothing
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: clerk, submit: { document: { amount: 100.00 } } }
      - expect: { open: { OWNER: [owner] }, events: { request.submitted: 1 } }

  - name: the same revision with other content is a conflict
    steps:
      - { as: clerk, submit: {} }
      - { as: clerk, submit: { document: { amount: 101 } }, refused: REVISION_CONFLICT }
      - { as: clerk, submit: { editors: [lead] }, refused: REVISION_CONFLICT }

  - name: only the latest revision can be acted on
    steps:
      - { as: clerk, submit: {} }
      - { as: clerk, submit: { revision: 3, document: { amount: 300 } } }
      - { as: clerk, submit: { revision: 2 }, refused: STALE_REVISION }
      - { as: lead, approve: LEAD, revision: 1, refused: STALE_REVISION }
      - { as: lead, approve: LEAD, revision: 4, refused: STALE_REVISION }
      - { as: lead, claim: LEAD, revision: 1, refused: STALE_REVISION }
      - { as: clerk, cancel: {}, revision: 1, reason: too late, refused: STALE_REVISION }
      - expect: { revision: 1, state: superseded, events: { request.submitted: 1, request.superseded: 1 } }
      - expect: { state: pending, events: { request.submitted: 1, request.superseded: 0 } }

  - name: a change after approval supersedes it
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: owner, approve: OWNER }
      - { as: clerk, submit: { revision: 2, document: { amount: 900 } } }
      - expect: { revision: 1, state: superseded }
      - expect: { state: pending, decided: {} }

  - name: a returned document starts again when it is resubmitted
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: owner, request-change: OWNER, refused: REASON_REQUIRED }
      - { as: owner, request-change: OWNER, reason: leave out the minibar }
      - expect: { state: changes_requested, open: {} }
      - { as: clerk, submit: { revision: 2, document: { amount: 80 } } }
      - { as: lead, approve: LEAD }
      - { as: owner, approve: OWNER }
      - expect: { state: approved }
      - expect: { revision: 1, state: changes_requested }

  - name: an operator cancels within their scope, with a reason
    steps:
      - { as: clerk, submit: {} }
      - { as: admin, cancel: {}, reason: duplicate, refused: NOT_PERMITTED }
      - { as: south-operator, cancel: {}, reason: duplicate, refused: NOT_PERMITTED }
      - { as: operator, cancel: {}, refused: REASON_REQUIRED }
      - { as: operator, cancel: {}, reason: duplicate }
      - { as: lead, approve: LEAD, refused: TASK_NOT_OPEN }
      - expect: { state: cancelled, open: {}, events: { request.cancelled: 1 } }

  - name: an approved request can be cancelled, once
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: owner, approve: OWNER }
      - { as: clerk, cancel: {}, reason: the trip is off }
      - { as: clerk, cancel: {}, reason: the trip is off, refused: ILLEGAL_TRANSITION }
      - expect: { state: cancelled, events: { request.approved: 1, request.cancelled: 1 } }

  - name: a rejected request cannot be cancelled
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, reject: LEAD, reason: private }
      - { as: clerk, cancel: {}, reason: never mind, refused: ILLEGAL_TRANSITION }

  - name: a submitter of one unit has no say over another unit's document
    steps:
      - org:
          users:
            - { id: north-clerk, manager: lead, roles: [{ role: requester, scope: NORTH }] }
            - { id: south-clerk, manager: lead, roles: [{ role: requester, scope: SOUTH }] }
      - { as: clerk, submit: { revision: 2 } }
      - { as: south-clerk, submit: { revision: 3, document: { unit: SOUTH } }, refused: NOT_PERMITTED }
      - { as: south-clerk, submit: { revision: 2 }, refused: NOT_PERMITTED }
      - { as: south-clerk, submit: { revision: 2, document: { unit: SOUTH } }, refused: NOT_PERMITTED }
      - { as: south-clerk, submit: { revision: 1, document: { unit: SOUTH } }, refused: NOT_PERMITTED }
      - expect: { revision: 2, state: pending }
      - { as: north-clerk, submit: { revision: 3 } }
      - expect: { revision: 2, state: superseded }
      - { as: south-clerk, submit: { id: D-2, document: { unit: SOUTH } } }
