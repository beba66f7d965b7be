org: org.yaml
deploy: [payment.yaml]
start: 2027-03-01T09:00:00Z
defaults:
  definition: PAYMENT
  id: D-1
  document: { amount: 100, currency: EUR, unit: N-1 }

scenarios:
  - name: a limit includes its own amount and nothing above it
    steps:
      - { as: clerk, submit: { document: { amount: 1000 } } }
      - { as: euro-signer, approve: SIGN }
      - expect: { state: approved, decided: { SIGN: [euro-signer] } }
      - { as: clerk, submit: { id: D-2, document: { amount: 1000.00000000000000001 } } }
      - { as: euro-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }
      - { as: euro-signer, reject: SIGN, reason: too much, refused: OVER_AUTHORITY_LIMIT }
      - expect: { state: pending, open: { SIGN: [dollar-signer] } }

  - name: dollars are held against a limit in euros
    steps:
      - { as: clerk, submit: { document: { amount: 1250, currency: USD } } }
      - expect: { open: { SIGN: [euro-signer, dollar-signer] } }
      - { as: clerk, submit: { id: D-2, document: { amount: 1250.01, currency: USD } } }
      - { as: euro-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }

  - name: euros are held against a limit in dollars
    steps:
      - { as: clerk, submit: { document: { amount: 1600 } } }
      - { as: dollar-signer, approve: SIGN }
      - { as: clerk, submit: { id: D-2, document: { amount: 1600.01 } } }
      - { as: dollar-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }
      - expect: { open: { SIGN: [] }, blocked: NO_ELIGIBLE_APPROVER }

  - name: without a rate there is no authority
    steps:
      - { as: clerk, submit: { document: { amount: 1, currency: CHF } } }
      - { as: euro-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }
      - expect: { blocked: NO_ELIGIBLE_APPROVER }
      - org: { rates: [{ from: CHF, to: EUR, rate: 1.05, since: 2027-01-01 }] }
      - expect: { open: { SIGN: [euro-signer] }, blocked: null }

  - name: the rate is that of the day of submission
    steps:
      - org: { rates: [{ from: USD, to: EUR, rate: 1, since: 2027-03-03 }] }
      - wait: P1D
      - { as: clerk, submit: { document: { amount: 1200, currency: USD } } }
      - wait: PT24H
      - expect: { open: { SIGN: [euro-signer, dollar-signer] } }
      - { as: clerk, submit: { id: D-2, document: { amount: 1200, currency: USD } } }
      - expect: { open: { SIGN: [dollar-signer] } }

  - name: a request keeps the rates of its submission when they are corrected
    steps:
      - { as: clerk, submit: { document: { amount: 1300, currency: USD } } }
      - org: { rates: [{ from: USD, to: EUR, rate: 0.5, since: 2027-01-01 }] }
      - expect: { open: { SIGN: [dollar-signer] } }
      - { as: euro-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }
      - { as: clerk, submit: { id: D-2, document: { amount: 1300, currency: USD } } }
      - org: { rates: [{ from: USD, to: EUR, rate: 2, since: 2027-01-01 }] }
      - expect: { open: { SIGN: [euro-signer, dollar-signer] } }
      - { as: euro-signer, approve: SIGN }

  - name: a rate that was missing at submission can be added, beside one that is on record
    steps:
      - org: { rates: [{ from: CHF, to: USD, rate: 3, since: 2027-01-01 }] }
      - { as: clerk, submit: { document: { amount: 900, currency: CHF } } }
      - expect: { blocked: NO_ELIGIBLE_APPROVER }
      - org:
          rates:
            - { from: CHF, to: USD, rate: 1, since: 2027-01-01 }
            - { from: CHF, to: EUR, rate: 1, since: 2027-01-01 }
      - expect: { open: { SIGN: [euro-signer] }, blocked: null }
      - { as: euro-signer, approve: SIGN }

  - name: a limit covers no document without an amount
    steps:
      - deploy: [memo.yaml]
      - { as: clerk, submit: { definition: MEMO } }
      - { as: euro-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }
      - expect: { open: { SIGN: [] }, blocked: NO_ELIGIBLE_APPROVER }
      - org: { users: [{ id: euro-signer, roles: [{ role: signer, scope: NORTH }] }] }
      - { as: euro-signer, approve: SIGN }

  - name: a rate applies from its first day
    steps:
      - org: { rates: [{ from: USD, to: EUR, rate: 1, since: 2027-04-01 }] }
      - at: 2027-03-31T23:59:59Z
      - { as: clerk, submit: { document: { amount: 1200, currency: USD } } }
      - expect: { open: { SIGN: [euro-signer, dollar-signer] } }
      - at: 2027-04-01T00:00:00Z
      - { as: clerk, submit: { id: D-2, document: { amount: 1200, currency: USD } } }
      - expect: { open: { SIGN: [dollar-signer] } }

  - name: a role holds in its unit and below, and nowhere else
    steps:
      - { as: clerk, submit: {} }
      - { as: south-signer, approve: SIGN, refused: OUT_OF_SCOPE }
      - expect: { open: { SIGN: [euro-signer, dollar-signer] } }
      - { as: clerk, submit: { id: D-2, document: { unit: SOUTH } } }
      - { as: euro-signer, approve: SIGN, refused: OUT_OF_SCOPE }
      - { as: south-signer, approve: SIGN }

  - name: an inbox and a block follow a role from one scope to another
    steps:
      - { as: clerk, submit: { document: { unit: SOUTH } } }
      - expect: { inbox: { south-signer: [SIGN], euro-signer: [] } }
      - org: { users: [{ id: south-signer, roles: [{ role: signer, scope: N-1 }] }] }
      - expect: { blocked: NO_ELIGIBLE_APPROVER }
      - expect: { inbox: { south-signer: [] } }
      - org: { users: [{ id: euro-signer, roles: [{ role: signer, scope: NORTH }, { role: signer, scope: SOUTH }] }] }
      - expect: { blocked: null, open: { SIGN: [euro-signer] } }
      - expect: { inbox: { euro-signer: [SIGN] } }
      - org: { users: [{ id: euro-signer, roles: [{ role: signer, scope: SOUTH }] }] }
      - expect: { blocked: null, open: { SIGN: [euro-signer] } }

  - name: a refusal gives every reason
    steps:
      - { as: clerk, submit: { editors: [south-signer], document: { amount: 6000 } } }
      - { as: south-signer, approve: SIGN, refused: OUT_OF_SCOPE }
      - { as: south-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }
      - { as: south-signer, approve: SIGN, refused: EDITOR_CANNOT_APPROVE }
      - expect: { events: { decision.refused: 3, decision.recorded: 0 } }

  - name: a claim keeps others out until it is released
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, claim: SIGN, refused: NOT_A_CANDIDATE }
      - { as: euro-signer, claim: SIGN }
      - expect: { open: { SIGN: [euro-signer] } }
      - { as: dollar-signer, claim: SIGN, refused: TASK_CLAIMED }
      - { as: dollar-signer, release: SIGN, refused: TASK_CLAIMED }
      - { as: dollar-signer, approve: SIGN, refused: TASK_CLAIMED }
      - { as: euro-signer, release: SIGN }
      - { as: dollar-signer, approve: SIGN }
      - expect: { state: approved, events: { task.claimed: 1, task.released: 1 } }

  - name: a claim lapses when its holder loses authority, and does not come back with it
    steps:
      - { as: clerk, submit: {} }
      - { as: euro-signer, claim: SIGN }
      - org: { users: [{ id: euro-signer, roles: [{ role: signer, limit: 99.99 EUR }] }] }
      - expect: { open: { SIGN: [dollar-signer] }, events: { task.released: 1 } }
      - { as: euro-signer, approve: SIGN, refused: OVER_AUTHORITY_LIMIT }
      - org: { users: [{ id: euro-signer, roles: [{ role: signer }] }] }
      - expect: { open: { SIGN: [euro-signer, dollar-signer] } }

  - name: an inactive user neither submits nor decides
    steps:
      - { as: clerk, submit: {} }
      - org: { users: [{ id: euro-signer, active: false }, { id: other-clerk, active: false }] }
      - { as: euro-signer, approve: SIGN, refused: USER_INACTIVE }
      - { as: other-clerk, submit: { id: D-2 }, refused: NOT_PERMITTED }
      - expect: { open: { SIGN: [dollar-signer] } }

  - name: a service account never decides, whatever its role
    steps:
      - { as: clerk, submit: {} }
      - { as: robot, approve: SIGN, refused: NOT_A_CANDIDATE }
      - { as: robot, submit: { id: D-2 } }
      - expect: { state: pending, open: { SIGN: [euro-signer, dollar-signer] } }

  - name: the built-in roles decide nothing
    steps:
      - { as: clerk, submit: {} }
      - { as: admin, approve: SIGN, refused: NOT_A_CANDIDATE }
      - { as: operator, approve: SIGN, refused: NOT_A_CANDIDATE }
      - { as: auditor, reject: SIGN, reason: suspicious, refused: NOT_A_CANDIDATE }
      - expect: { state: pending, decided: {} }
