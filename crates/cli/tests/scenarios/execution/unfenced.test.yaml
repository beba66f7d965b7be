# A target that deduplicates has not seen an attempt, which could still land.
org: org.yaml
deploy: [watched.yaml]
start: 2027-03-01T09:00:00Z
defaults: { definition: WATCHED, id: A, document: { total: 5, unit: NL } }

scenarios:
  - name: its landing contradicts nothing
    steps:
      - businessSystem: { status: { outcome: not-found, deduplicates: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: unknown }
      - expect: { state: approved }
      - { as: agent, submit: { revision: 2, document: { total: 6 } }, refused: ILLEGAL_TRANSITION }
      - { as: worker-1, report: done }
      - expect: { state: executed, cases: [] }

  - name: the approval expires only once it is fenced
    steps:
      - businessSystem: { status: { outcome: not-found, deduplicates: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: unknown }
      - wait: PT1H
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN] }
      - businessSystem: { status: { outcome: not-found, fenced: true } }
      - wait: PT15M
      - expect: { state: expired, cases: [] }

  - name: its own executor can settle it
    steps:
      - businessSystem: { status: { outcome: not-found, deduplicates: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: unknown }
      - expect: { state: approved }
      - { as: worker-1, report: no-effect }
      - wait: PT1H
      - expect: { state: expired, cases: [] }

  - name: a later attempt without effect does not settle it
    steps:
      - businessSystem: { status: { outcome: not-found, deduplicates: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: unknown }
      - wait: PT58M
      - { as: worker-2, begin: {} }
      - wait: PT2M
      - { as: worker-2, report: no-effect }
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN] }
      - { as: worker-1, report: done }
      - expect: { state: executed, cases: [] }

  - name: a cancellation waits for it, and one operator settles all attempts
    steps:
      - businessSystem: { status: { outcome: not-found, deduplicates: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: unknown }
      - { as: worker-2, begin: {} }
      - { as: worker-2, report: unknown }
      - { as: agent, cancel: {}, reason: not needed }
      - wait: PT10M
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN] }
      - { as: agent, submit: { revision: 2 }, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, reconcile: no-effect, reason: not found }
      - expect: { state: cancelled, cases: [] }

  - name: a changed document supersedes the request only once it is settled
    steps:
      - businessSystem: { status: { outcome: not-found, deduplicates: true } }
      - { as: agent, submit: { definition: WATCHED } }
      - { as: checker, approve: CHECK }
      - { as: worker-1, begin: {} }
      - { as: worker-1, report: unknown }
      - { as: worker-2, begin: { document: { total: 6 } }, refused: FINGERPRINT_CHANGED }
      - expect: { state: unknown, cases: [OUTCOME_UNKNOWN] }
      - { as: agent, submit: { revision: 2, document: { total: 6 } }, refused: ILLEGAL_TRANSITION }
      - businessSystem: { status: { outcome: not-found, fenced: true } }
      - wait: PT1M
      - expect: { state: superseded, cases: [] }
      - { as: agent, submit: { revision: 2, document: { total: 6 } } }
