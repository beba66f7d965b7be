org: org.yaml
deploy: [pulled.yaml, amendable.yaml, watched.yaml]
start: 2027-03-01T09:00:00Z
defaults: { definition: PULLED, id: A, document: { total: 5, unit: NL } }

scenarios:
  - name: a late done uses up the approval that was given back
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - wait: PT5M
      - { as: operator-1, reconcile: no-effect, reason: not found }
      - { as: operator-2, confirm-correction: {} }
      - { as: worker-1, report: done }
      - expect: { state: executed, cases: [CONFLICTING_REPORT] }
      - { as: worker-2, begin: {}, refused: NOT_EXECUTABLE }
      - { as: operator-1, case: start }
      - { as: operator-1, case: resolve, text: paid once }
      - expect: { cases: [] }

  - name: a late done leaves a later attempt running, and lets no third begin
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: no-effect }
      - { as: worker-2, begin: {} }
      - { as: worker-1, report: done }
      - expect: { state: executing, cases: [CONFLICTING_REPORT] }
      - { as: worker-2, report: no-effect }
      - expect: { state: executed, cases: [CONFLICTING_REPORT] }

  - name: a late done leaves an expired request as it is, with a case
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - wait: PT1H
      - { as: operator-1, reconcile: no-effect, reason: not found }
      - { as: worker-1, report: done }
      - expect: { state: expired, cases: [CONFLICTING_REPORT], events: { execution.reported: 2 } }
      - { as: agent, submit: { revision: 2 }, refused: ILLEGAL_TRANSITION }

  - name: a late done on an earlier revision blocks the latest, until an operator retries
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: no-effect }
      - { as: agent, cancel: {}, reason: another total }
      - { as: agent, submit: { revision: 2 } }
      - { as: worker-1, report: done }
      - { as: checker, approve: CHECK }
      - expect: { state: approved, blocked: CONFLICTING_REPORT, cases: [CONFLICTING_REPORT] }
      - { as: worker-2, begin: {}, refused: NOT_EXECUTABLE }
      - { as: agent, submit: { revision: 3 }, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, case: start }
      - { as: operator-1, case: resolve, text: taken back, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, retry-execution: {}, reason: the first was taken back }
      - { as: operator-1, case: resolve, text: taken back }
      - expect: { blocked: null, cases: [] }
      - { as: worker-2, begin: {} }

  - name: the block waits for an attempt of the latest revision to end
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: no-effect }
      - { as: agent, cancel: {}, reason: another total }
      - { as: agent, submit: { revision: 2 } }
      - { as: checker, approve: CHECK }
      - { as: worker-2, begin: {} }
      - { as: worker-1, report: done }
      - wait: PT5M
      - expect: { blocked: OUTCOME_UNKNOWN, cases: [CONFLICTING_REPORT, OUTCOME_UNKNOWN] }
      - { as: worker-2, report: no-effect }
      - expect: { state: approved, blocked: CONFLICTING_REPORT, cases: [CONFLICTING_REPORT] }
      - { as: worker-2, begin: {}, refused: NOT_EXECUTABLE }

  - name: the block waits for a rejected revision to be reopened, and brings its case back
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: no-effect }
      - { as: agent, cancel: {}, reason: another total }
      - { as: agent, submit: { revision: 2 } }
      - { as: checker, reject: CHECK, reason: too much }
      - { as: worker-1, report: done }
      - { as: operator-1, case: start }
      - { as: operator-1, case: resolve, text: paid once }
      - { as: operator-1, reopen: CHECK, reason: a mistake }
      - { as: operator-2, confirm-correction: {} }
      - { as: checker, approve: CHECK }
      - expect: { blocked: CONFLICTING_REPORT, cases: [CONFLICTING_REPORT] }
      - { as: worker-2, begin: {}, refused: NOT_EXECUTABLE }

  - name: no revision sheds the block or its case
    steps:
      - { as: agent, submit: { definition: AMENDABLE } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: no-effect }
      - { as: agent, cancel: {}, reason: another total }
      - { as: worker-1, report: done }
      - { as: operator-1, case: assign, owner: operator-2 }
      - { as: agent, submit: { definition: AMENDABLE, revision: 2, document: { total: 6 } } }
      - { as: agent, submit: { definition: AMENDABLE, revision: 3 } }
      - { as: checker, approve: CHECK }
      - expect: { blocked: CONFLICTING_REPORT, cases: [CONFLICTING_REPORT] }
      - expect: { case: { owner: operator-2 } }
      - { as: worker-2, begin: {}, refused: NOT_EXECUTABLE }

  - name: each unit that a conflict concerns has its own case
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: no-effect }
      - { as: agent, cancel: {}, reason: another total }
      - { as: agent, submit: { revision: 2, document: { unit: DE } } }
      - { as: worker-1, report: done }
      - expect: { cases: [CONFLICTING_REPORT] }
      - expect: { revision: 1, cases: [CONFLICTING_REPORT] }

  - name: a late no-effect against an operator's done is recorded, with a case
    steps:
      - { as: agent, submit: {} }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - wait: PT5M
      - { as: operator-1, reconcile: done, reason: seen }
      - { as: worker-1, report: no-effect }
      - expect: { state: executed, cases: [CONFLICTING_REPORT], events: { execution.reported: 2 } }
      - { as: agent, submit: { revision: 2 }, refused: ILLEGAL_TRANSITION }

  - name: after a probe has released an attempt, a late doubt changes nothing and a late refusal blocks
    steps:
      - businessSystem: { status: { outcome: not-found, fenced: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - wait: PT5M
      - { as: worker-1, report: unknown }
      - expect: { state: approved, blocked: null, events: { execution.reported: 2 } }
      - { as: worker-1, report: refused }
      - expect: { state: approved, blocked: DOMAIN_REFUSED, cases: [DOMAIN_REFUSED] }
