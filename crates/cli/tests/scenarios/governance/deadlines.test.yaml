org: org.yaml
deploy: [order.yaml]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00
defaults:
  definition: ORDER
  id: D-1
  document: { unit: SALES, amount: 100, currency: EUR }

scenarios:
  - name: a day is a working day, and a unit without a calendar counts every hour
    steps:
      - { as: clerk, submit: {} }
      - expect: { due: { LEAD: 2027-03-02T17:00:00 } }
      - { as: clerk, submit: { id: D-2, document: { unit: ABROAD } } }
      - expect: { due: { LEAD: 2027-03-03T09:00:00 } }

  - name: a deadline depends on priority
    steps:
      - { as: clerk, submit: { document: { priority: urgent } } }
      - expect: { due: { LEAD: 2027-03-01T11:00:00 } }
      - { as: clerk, submit: { id: D-2, document: { priority: soon } }, refused: INVALID_DOCUMENT }

  - name: a new holiday moves a deadline that has not passed
    steps:
      - { as: clerk, submit: {} }
      - org: { calendars: { office: { zone: Europe/Amsterdam, hours: { mon-fri: ["09:00-17:00"] }, holidays: [2027-03-02] } } }
      - expect: { due: { LEAD: 2027-03-03T17:00:00 } }

  - name: each escalation of a chain fires once, and ends a claim
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, claim: LEAD }
      - at: 2027-03-03T17:00:00
      - expect: { open: { LEAD: [lead, head] } }
      - wait: P10D
      - expect: { open: { LEAD: [lead, head, chief] }, events: { task.escalated: 2, task.overdue: 1 } }

  - name: those whom an escalation adds pass the same checks
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - wait: P1D
      - expect: { open: { FINANCE: [finance-1, finance-2, controller] } }
      - { as: clerk, approve: FINANCE, refused: MAKER_CANNOT_APPROVE }

  - name: escalating by hand takes the chain's next link, which then does not fire again
    steps:
      - { as: clerk, submit: {} }
      - { as: stand-in, escalate: LEAD, refused: NOT_A_CANDIDATE }
      - { as: lead, escalate: LEAD, reason: above my pay }
      - at: 2027-03-04T09:00:00
      - expect: { open: { LEAD: [lead, head] }, events: { task.escalated: 1 } }

  - name: past the chain it goes to a manager, who needs the step's role
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - { as: finance-2, escalate: FINANCE }
      - { as: finance-2, escalate: FINANCE, refused: OUT_OF_SCOPE }

  - name: a reopened step starts a new clock
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, approve: LEAD }
      - at: 2027-03-01T13:00:00
      - { as: finance-1, send-back: FINANCE, to: LEAD, refused: REASON_REQUIRED }
      - { as: finance-1, send-back: FINANCE, to: FINANCE, reason: again, refused: INVALID_REQUEST }
      - { as: finance-1, send-back: FINANCE, to: LEAD, reason: look again }
      - expect: { due: { LEAD: 2027-03-03T13:00:00 }, decided: {}, events: { decision.voided: 1 } }
      - { as: finance-1, approve: FINANCE, refused: TASK_NOT_OPEN }

  - name: only a maker answers, and only a question that is open
    steps:
      - { as: clerk, submit: {} }
      - { as: clerk, answer: LEAD, reason: unasked, refused: ILLEGAL_TRANSITION }
      - { as: lead, ask: LEAD, refused: REASON_REQUIRED }
      - { as: lead, ask: LEAD, reason: what for }
      - expect: { due: {} }
      - { as: head, answer: LEAD, reason: chairs, refused: NOT_PERMITTED }

  - name: a request expires at the exact end of its time, questions or not
    steps:
      - { as: clerk, submit: {} }
      - { as: lead, ask: LEAD, reason: what for }
      - at: 2027-03-31T08:59:59
      - expect: { state: pending }
      - wait: PT1S
      - expect: { state: expired, open: {} }
      - { as: lead, approve: LEAD, refused: TASK_NOT_OPEN }
      - { as: operator-1, reopen: LEAD, reason: late, refused: ILLEGAL_TRANSITION }
