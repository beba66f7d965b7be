org: org.yaml
deploy: [pulled.yaml, amendable.yaml, watched.yaml, named.yaml, by-hand.yaml]
start: 2027-03-01T09:00:00Z
defaults: { definition: PULLED, id: A, document: { total: 5, unit: NL } }

scenarios:
  - name: executors and operators act only within their units
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-de, begin: {}, refused: NOT_PERMITTED }
      - { as: operator-de, begin: { manual: true }, reason: urgent, refused: NOT_PERMITTED }
      - { as: operator-1, begin: {}, refused: NOT_PERMITTED }
      - { as: worker-1, begin: { manual: true }, reason: urgent, refused: NOT_PERMITTED }
      - org: { users: [{ id: worker-2, active: false }] }
      - { as: worker-2, begin: {}, refused: NOT_PERMITTED }
      - expect: { state: approved }

  - name: only what the fingerprint covers must be the same
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: { document: { total: 5.00, note: new } } }

  - name: a changed document names its field, and a new revision starts again
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: { document: { total: 6 } }, refused: FINGERPRINT_CHANGED, saying: at /total; }
      - { as: agent, submit: { revision: 2 } }
      - expect: { state: pending, decided: {} }

  - name: a lease runs from its last extension, past the approval's own end, and is not revived
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - wait: PT58M
      - { as: worker-1, begin: {} }
      - wait: PT4M
      - { as: worker-2, extend: {}, refused: NOT_PERMITTED }
      - { as: worker-1, extend: {} }
      - wait: PT4M59S
      - expect: { state: executing }
      - wait: PT1S
      - { as: worker-1, extend: {}, refused: LEASE_NOT_HELD }
      - expect: { state: unknown, blocked: OUTCOME_UNKNOWN }
      - { as: worker-2, begin: {}, refused: APPROVAL_EXPIRED }
      - { as: worker-1, report: no-effect }
      - expect: { state: expired, cases: [] }

  - name: a report can be repeated, and not changed
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: done }
      - { as: worker-1, report: done }
      - { as: worker-1, report: no-effect, refused: ILLEGAL_TRANSITION }
      - expect: { state: executed, events: { execution.reported: 1, request.executed: 1 } }

  - name: nothing changes a request that is running or in doubt
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: agent, submit: { revision: 2 }, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, reconcile: done, reason: seen, refused: ILLEGAL_TRANSITION }
      - { as: worker-1, report: unknown }
      - { as: agent, submit: { revision: 2 }, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, cancel: {}, reason: stuck, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, retry-execution: {}, reason: stuck, refused: ILLEGAL_TRANSITION }
      - { as: worker-1, report: no-effect }
      - { as: operator-1, reopen: CHECK, reason: doubts, refused: ILLEGAL_TRANSITION }

  - name: a request that has had an attempt must end before its document is revised
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: no-effect }
      - { as: agent, submit: { revision: 2 }, refused: ILLEGAL_TRANSITION, saying: cancel its request }
      - { as: agent, cancel: {}, reason: another total }
      - { as: agent, submit: { revision: 2 } }
      - expect: { state: pending, decided: {} }

  - name: a veto and its case outlast a new revision of the same document, until an operator retries
    steps:
      - org: { caseTypes: [{ id: DOMAIN_REFUSED, dueAfter: PT10M }] }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - businessSystem: { veto: locked }
      - { as: worker-1, begin: {}, refused: VETOED }
      - businessSystem: {}
      - { as: operator-1, case: assign, owner: operator-2 }
      - wait: PT9M
      - { as: agent, submit: { definition: WATCHED, revision: 2 } }
      - wait: PT1M
      - expect: { state: approved, blocked: DOMAIN_REFUSED, cases: [DOMAIN_REFUSED], events: { case.opened: 0 } }
      - expect: { case: { owner: operator-2, overdue: true } }
      - expect: { revision: 1, cases: [] }
      - { as: operator-1, begin: { manual: true }, reason: urgent, refused: NOT_EXECUTABLE }
      - { as: agent, retry-execution: {}, reason: please, refused: NOT_PERMITTED }
      - { as: operator-1, retry-execution: {}, refused: REASON_REQUIRED }
      - { as: operator-1, retry-execution: {}, reason: unlocked }
      - expect: { blocked: null, cases: [] }
      - { as: worker-1, begin: {} }

  - name: a reconciliation takes another operator, and lapses when the worker speaks
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - wait: PT5M
      - { as: operator-1, reconcile: no-effect, reason: not found }
      - { as: operator-1, confirm-correction: {}, refused: MAKER_CANNOT_APPROVE }
      - { as: worker-1, report: done }
      - { as: operator-2, confirm-correction: {}, refused: NOT_FOUND }
      - expect: { state: executed, cases: [] }

  - name: an operator cannot release their own attempt once it is in doubt
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: operator-1, begin: { manual: true }, reason: gateway down }
      - wait: PT5M
      - { as: operator-1, report: no-effect, refused: SECOND_PERSON_REQUIRED }
      - { as: operator-1, report: done }

  - name: an amendable document takes a change order, which is approved afresh
    steps:
      - { as: agent, submit: { definition: AMENDABLE } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: agent, submit: { definition: AMENDABLE, revision: 2 }, refused: ILLEGAL_TRANSITION }
      - { as: worker-1, report: done }
      - { as: agent, submit: { definition: AMENDABLE, revision: 2 } }
      - expect: { state: pending, decided: {} }
      - expect: { revision: 1, state: executed }
      - { as: checker, approve: CHECK }
      - { as: worker-2, begin: {} }
      - { as: worker-1, report: done }
      - expect: { state: executing, cases: [] }

  - name: the business system is asked before a worker or an operator begins
    steps:
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - businessSystem: { down: true }
      - { as: worker-1, begin: {}, refused: TARGET_UNREACHABLE }
      - { as: operator-1, begin: { manual: true }, reason: urgent, refused: TARGET_UNREACHABLE }
      - expect: { state: approved, blocked: TARGET_UNREACHABLE, cases: [TARGET_UNREACHABLE] }
      - businessSystem: { veto: the period is closed }
      - { as: worker-1, begin: {}, refused: VETOED, saying: the period is closed }
      - expect: { blocked: DOMAIN_REFUSED, cases: [DOMAIN_REFUSED] }
      - { as: operator-1, retry-execution: {}, reason: reopened }
      - businessSystem: { document: { total: 9, unit: NL } }
      - { as: worker-1, begin: {}, refused: FINGERPRINT_CHANGED }
      - expect: { state: superseded, cases: [], events: { execution.begun: 0 } }

  - name: a worker's attempt is probed, and an operator's is not
    steps:
      - businessSystem: { status: { outcome: not-found, fenced: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - wait: PT5M
      - expect: { state: approved, events: { case.opened: 0 } }
      - { as: operator-1, begin: { manual: true }, reason: urgent }
      - wait: PT30M
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN] }

  - name: a source that is down blocks nothing where only operators act
    steps:
      - { as: agent, submit: { definition: BY_HAND } }
      - { as: checker, approve: CHECK }
      - businessSystem: { down: true }
      - { as: operator-1, begin: { manual: true }, reason: urgent, refused: TARGET_UNREACHABLE }
      - expect: { state: approved, blocked: null, cases: [], events: { execution.refused: 1 } }

  - name: a changed document voids the approval even if it no longer fits the schema
    steps:
      - { as: agent, submit: { definition: NAMED, document: { robot: worker-1 } } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: { document: { robot: worker-1, total: 0 } }, refused: FINGERPRINT_CHANGED }
      - expect: { state: superseded }

  - name: a field that the approval does not cover need not fit the schema
    steps:
      - { as: agent, submit: { definition: NAMED, document: { robot: worker-1 } } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: { document: { robot: worker-1, total: "5.0", note: 7 } } }

  - name: an approval that no worker can begin is blocked until one can
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - org: { users: [{ id: worker-1, active: false }, { id: worker-2, active: false }] }
      - expect: { state: approved, blocked: NO_ELIGIBLE_EXECUTOR, cases: [NO_ELIGIBLE_EXECUTOR] }
      - org: { users: [{ id: worker-de, roles: [{ role: executor }] }] }
      - expect: { blocked: null, cases: [] }
      - { as: worker-de, begin: {} }

  - name: a rule for executors that fails blocks, and leaves the manual route open
    steps:
      - { as: agent, submit: { definition: NAMED } }
      - { as: checker, approve: CHECK }
      - expect: { state: approved, blocked: RULE_FAILED, cases: [RULE_FAILED] }
      - { as: operator-1, begin: { manual: true }, reason: no robot }
      - expect: { state: executing, blocked: null, cases: [] }

  - name: a step's case goes with its cause from revision to revision
    steps:
      - org: { users: [{ id: checker, active: false }] }
      - { as: agent, submit: {} }
      - { as: operator-1, case: assign, owner: operator-2 }
      - { as: agent, submit: { revision: 2, document: { total: 6 } } }
      - expect: { cases: [NO_ELIGIBLE_APPROVER], events: { case.opened: 0, case.carried_over: 1 } }
      - expect: { case: { owner: operator-2 } }
      - org: { users: [{ id: checker, active: true }] }
      - expect: { blocked: null, cases: [] }
