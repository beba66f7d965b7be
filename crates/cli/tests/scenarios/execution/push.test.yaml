org: org.yaml
deploy: [pushed.yaml, probed.yaml]
start: 2027-03-01T09:00:00Z
defaults: { definition: PROBED, id: A, document: { total: 5, unit: NL } }

scenarios:
  - name: the engine calls its target once, and only after approval
    steps:
      - { as: agent, submit: { definition: PUSHED } }
      - expect: { state: pending, events: { execution.begun: 0 } }
      - { as: checker, approve: CHECK }
      - wait: P1D
      - expect: { state: executed, events: { execution.begun: 1, execution.reported: 1 } }

  - name: a failure before sending is retried with growing pauses, and people hear of the fifth
    steps:
      - { as: agent, submit: { definition: PUSHED } }
      - businessSystem: { down: true }
      - { as: checker, approve: CHECK }
      - wait: PT14S
      - expect: { state: approved, blocked: null, events: { execution.begun: 4 } }
      - wait: PT1M
      - expect: { blocked: REPEATED_FAILURE, events: { execution.begun: 7, case.opened: 1, case.reopened: 0 } }
      - businessSystem: {}
      - { as: operator-1, retry-execution: {}, reason: it is back }
      - expect: { state: executed, cases: [] }

  - name: retries end with the approval
    steps:
      - { as: agent, submit: { definition: PUSHED } }
      - businessSystem: { down: true }
      - { as: checker, approve: CHECK }
      - wait: PT1H
      - businessSystem: {}
      - wait: P1D
      - expect: { state: expired, cases: [] }

  - name: without a status target a lost reply stops everything
    steps:
      - { as: agent, submit: { definition: PUSHED } }
      - businessSystem: { target: unknown }
      - { as: checker, approve: CHECK }
      - wait: P30D
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN], events: { execution.begun: 1 } }

  - name: a probe that finds the operation needs no case
    steps:
      - businessSystem: { target: unknown, status: { outcome: done } }
      - { as: agent, submit: {} }
      - expect: { state: executed, events: { execution.begun: 1, case.opened: 0 } }

  - name: not found counts only with a promise
    steps:
      - businessSystem: { target: unknown, status: { outcome: not-found } }
      - { as: agent, submit: {} }
      - wait: PT1M
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN], events: { execution.begun: 1 } }
      - businessSystem: { status: { outcome: not-found, fenced: true } }
      - wait: PT1M
      - expect: { state: executed, cases: [], events: { execution.begun: 2 } }

  - name: a target that deduplicates may be called again
    steps:
      - businessSystem: { target: unknown, status: { outcome: not-found, deduplicates: true } }
      - { as: agent, submit: {} }
      - expect: { state: approved, events: { execution.begun: 1 } }

  - name: once the approval has run out, only a fence settles that nothing happened
    steps:
      - businessSystem: { target: unknown }
      - { as: agent, submit: {} }
      - wait: PT1H
      - businessSystem: { status: { outcome: not-found, deduplicates: true } }
      - wait: PT1H
      - expect: { state: unknown }
      - businessSystem: { status: { outcome: not-found, fenced: true } }
      - wait: PT15M
      - expect: { state: expired, cases: [], events: { execution.begun: 1 } }

  - name: a source or guard that is down means waiting and escalating
    steps:
      - org: { caseTypes: [{ id: TARGET_UNREACHABLE, dueAfter: PT10M, escalate: [{ to: { user: checker } }] }] }
      - businessSystem: { down: true }
      - { as: agent, submit: {} }
      - wait: PT10M
      - expect: { state: approved, blocked: TARGET_UNREACHABLE, events: { execution.begun: 0, case.opened: 1 } }
      - expect: { case: { overdue: true, escalatedTo: [{ user: checker }] } }
      - businessSystem: {}
      - wait: PT15M
      - expect: { state: executed, cases: [] }

  - name: a veto or a refusal is not tried again by itself
    steps:
      - businessSystem: { veto: closed }
      - { as: agent, submit: {} }
      - businessSystem: { target: refused }
      - wait: PT20M
      - expect: { blocked: DOMAIN_REFUSED, events: { execution.refused: 1, execution.begun: 0 } }
      - { as: operator-1, retry-execution: {}, reason: reopened }
      - wait: PT20M
      - expect: { blocked: DOMAIN_REFUSED, events: { execution.begun: 1, case.opened: 1, case.reopened: 1 } }
      - { as: operator-1, cancel: {}, reason: hopeless }
      - expect: { state: cancelled, cases: [] }

  - name: a document that has changed at its source is never sent
    steps:
      - businessSystem: { document: { total: 6, unit: NL } }
      - { as: agent, submit: {} }
      - expect: { state: superseded, events: { execution.document_changed: 1, execution.begun: 0 } }
