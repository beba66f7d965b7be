org: org.yaml
deploy: [order.yaml]
# A Thursday.
start: 2027-03-04T13:00:00Z
defaults: { definition: ORDER, id: O-1, document: { unit: NL } }

scenarios:
  - name: a case goes through its lifecycle, and every action stays on its record
    steps:
      - { as: erp, open-case: { type: MISMATCH, title: Too dear, unit: NL } }
      - expect: { case: { status: open, severity: medium, priority: normal, owner: null, group: payables } }
      - { as: clerk-1, case: resolve, text: fine, refused: ILLEGAL_TRANSITION, saying: start it first }
      - { as: clerk-1, case: assign, owner: clerk-1 }
      - { as: clerk-1, case: start }
      - { as: clerk-1, case: wait, text: asked the vendor }
      - { as: clerk-1, case: close, refused: ILLEGAL_TRANSITION }
      - { as: erp, case: attach, file: credit-note.pdf }
      - { as: clerk-1, case: start }
      - { as: clerk-1, case: classify, severity: high }
      - { as: clerk-1, case: root-cause, text: an old price list }
      - { as: clerk-1, case: resolve, refused: REASON_REQUIRED }
      - { as: clerk-1, case: resolve, text: credited }
      - { as: clerk-1, case: add-task, text: More, assignee: lead, refused: ILLEGAL_TRANSITION }
      - { as: erp, case: comment, text: booked }
      - { as: clerk-1, case: close }
      - { as: clerk-1, case: comment, text: one more thing, refused: ILLEGAL_TRANSITION }
      - expect: { case: { status: closed, severity: high, group: payables, rootCause: an old price list, resolution: credited } }
      - { as: erp, case: reopen, refused: REASON_REQUIRED }
      - { as: erp, case: reopen, text: the credit bounced }
      - expect: { case: { status: reopened, resolution: null } }
      - { as: clerk-1, case: start }
      - expect:
          case:
            status: in_progress
            actions: [opened, assigned, status_changed, status_changed, attached, status_changed, classified,
                      root_cause_given, resolved, commented, closed, reopened, status_changed]

  - name: only openers and operators open, within their units, and only known types for known people
    steps:
      - { as: clerk-1, open-case: { type: MISMATCH, title: A, unit: NL }, refused: NOT_PERMITTED }
      - { as: erp, open-case: { type: MISMATCH, title: A, unit: DE }, refused: NOT_PERMITTED }
      - { as: operator-de, open-case: { type: MISMATCH, title: A }, refused: NOT_PERMITTED }
      - { as: operator, open-case: { type: MISMACH, title: A }, refused: NOT_FOUND }
      - { as: operator, open-case: { type: NO_ELIGIBLE_APPROVER, title: A }, refused: NOT_FOUND }
      - { as: operator, open-case: { type: MISMATCH, title: " " }, refused: INVALID_REQUEST }
      - { as: operator, open-case: { type: MISMATCH, title: A, group: payable }, refused: INVALID_REQUEST }
      - { as: operator-de, open-case: { type: MISMATCH, title: A, unit: DE } }
      - { as: erp, case: comment, text: hello, refused: NOT_FOUND }

  - name: a key has one case, even after it has been closed
    steps:
      - { as: erp, open-case: { type: MISMATCH, key: INV-1, title: First, unit: NL } }
      - { as: clerk-1, case: start }
      - { as: clerk-1, case: resolve, text: credited }
      - { as: clerk-1, case: close }
      - { as: erp, open-case: { type: MISMATCH, key: INV-1, title: Second, unit: NL, severity: critical } }
      - expect: { case: { status: closed, severity: medium } }
      - { as: operator-de, open-case: { type: MISMATCH, key: INV-1, title: Third, unit: DE }, refused: ALREADY_EXISTS }
      - { as: erp, open-case: { type: MISMATCH, key: INV-2, title: Other, unit: NL } }
      - expect: { case: { status: open } }

  - name: each has no more than their part
    steps:
      - { as: erp, open-case: { type: MISMATCH, title: Too dear, unit: NL } }
      - { as: buyer-1, case: comment, text: hello, refused: NOT_FOUND }
      - { as: operator-de, case: start, refused: NOT_FOUND }
      - { as: auditor, case: comment, text: hello, refused: NOT_PERMITTED }
      - { as: erp, case: start, refused: NOT_PERMITTED }
      - { as: operator, case: assign, owner: lead, group: null }
      - { as: clerk-1, case: start, refused: NOT_FOUND }
      - org: { users: [{ id: lead, active: false }] }
      - { as: lead, case: start, refused: NOT_FOUND }

  - name: tasks are in the inbox, and hold up the resolution
    steps:
      - { as: erp, open-case: { type: MISMATCH, title: Too dear, unit: NL } }
      - { as: clerk-1, case: start }
      - { as: clerk-1, case: add-task, text: Call the vendor, group: buyers }
      - { as: clerk-1, case: add-task, text: Check the contract, assignee: lead }
      - { as: clerk-1, case: add-task, text: For nobody, refused: INVALID_REQUEST }
      - expect: { inbox: { buyer-1: [Call the vendor], buyer-2: [Call the vendor], lead: [Check the contract], clerk-1: [] } }
      - { as: buyer-1, case: claim-task, task: Call the vendor }
      - expect: { inbox: { buyer-1: [Call the vendor], buyer-2: [] } }
      - { as: buyer-2, case: complete-task, task: Call the vendor, refused: NOT_PERMITTED }
      - { as: checker, case: complete-task, task: Call the vendor, refused: NOT_FOUND }
      - { as: buyer-1, case: release-task, task: Call the vendor }
      - { as: buyer-2, case: complete-task, task: Call the vendor }
      - { as: buyer-2, case: complete-task, task: Call the vendor, refused: TASK_NOT_OPEN }
      - { as: buyer-2, case: resolve, text: done, refused: NOT_PERMITTED }
      - { as: clerk-1, case: resolve, text: done, refused: ILLEGAL_TRANSITION, saying: open task }
      - { as: lead, case: cancel-task, task: Check the contract, text: no, refused: NOT_PERMITTED }
      - { as: clerk-1, case: cancel-task, task: Check the contract, text: not needed }
      - expect: { inbox: { buyer-2: [], lead: [] } }
      - { as: clerk-1, case: resolve, text: done }

  - name: the deadline counts working time, and each escalation fires once and lets people in
    steps:
      - { as: erp, open-case: { type: MISMATCH, title: Too dear, unit: NL } }
      - expect: { case: { due: 2027-03-08T13:00:00Z } }
      - at: 2027-03-08T12:59:59Z
      - { as: lead, case: start, refused: NOT_FOUND }
      - wait: PT1S
      - expect: { case: { overdue: true, escalatedTo: [{ user: lead }] } }
      - { as: lead, case: start }
      - wait: P30D
      - expect: { case: { actions: [opened, overdue, escalated, status_changed, escalated] } }
      - { as: controller-de, case: wait, refused: NOT_FOUND }
      - { as: controller, case: wait }

  - name: a resolved case does not escalate, and a reopened one has a new clock
    steps:
      - { as: erp, open-case: { type: MISMATCH, title: Too dear, unit: NL } }
      - { as: clerk-1, case: start }
      - { as: clerk-1, case: resolve, text: credited }
      - at: 2027-03-15T09:00:00Z
      - { as: erp, case: reopen, text: bounced }
      - expect: { case: { overdue: false, escalatedTo: [], due: 2027-03-16T17:00:00Z } }

  - name: people move a deadline with a reason, and escalate by hand
    steps:
      - { as: erp, open-case: { type: MISMATCH, title: Too dear, unit: NL, due: 2027-03-04T14:00:00Z } }
      - { as: clerk-1, case: reschedule, due: 2027-03-10T10:00:00Z, refused: REASON_REQUIRED }
      - { as: clerk-1, case: reschedule, due: 2027-03-01T10:00:00Z, text: late, refused: INVALID_REQUEST }
      - { as: clerk-1, case: reschedule, due: 2027-03-10T10:00:00Z, text: the vendor is closed }
      - { as: clerk-1, case: escalate }
      - { as: clerk-1, case: escalate, to: { group: buyers } }
      - at: 2027-03-10T13:59:00Z
      - expect: { case: { escalatedTo: [{ user: lead }, { group: buyers }], actions: [opened, rescheduled, escalated, escalated, overdue] } }

  - name: the engine's case follows its cause, and waits for its tasks
    steps:
      - { as: erp, submit: {} }
      - expect: { case: { type: NO_ELIGIBLE_APPROVER, owner: lead, severity: low } }
      - { as: erp, case: comment, text: hurry, refused: NOT_FOUND }
      - { as: lead, case: start }
      - { as: lead, case: resolve, text: ignore it, refused: ILLEGAL_TRANSITION, saying: still blocked }
      - { as: lead, case: add-task, text: Find a checker, assignee: clerk-1 }
      - org: { users: [{ id: checker, roles: [{ role: checker }] }] }
      - expect: { blocked: null, cases: [NO_ELIGIBLE_APPROVER] }
      - expect: { inbox: { checker: [CHECK], clerk-1: [Find a checker] } }
      - { as: clerk-1, case: complete-task, task: Find a checker }
      - expect: { cases: [] }
      - { as: lead, case: close }
      - org: { users: [{ id: checker, active: false }] }
      - expect: { case: { status: reopened } }
      - expect: { events: { case.opened: 1, case.reopened: 1 } }

  - name: one that a person has reopened is theirs to resolve
    steps:
      - { as: erp, submit: {} }
      - { as: erp, cancel: {}, reason: not needed }
      - { as: lead, case: reopen, text: this keeps happening }
      - { as: lead, case: start }
      - expect: { cases: [NO_ELIGIBLE_APPROVER] }
      - { as: lead, case: resolve, text: hired a checker }

  - name: only what one can see is linked
    steps:
      - { as: erp, submit: {} }
      - { as: erp, open-case: { type: MISMATCH, title: Too dear, unit: NL } }
      - { as: clerk-1, case: link, refused: NOT_FOUND }
      - { as: erp, case: link }
      - { as: erp, case: link }
      - expect: { case: { actions: [opened, linked] } }
