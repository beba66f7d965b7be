org: org.yaml
deploy: [payment.yaml, payments.bpmn]
start: 2027-03-01T09:00:00Z
defaults: { definition: PAYMENT, id: P-1, document: { total: 5 } }

scenarios:
  - name: the task is no task to complete, and ends with its request
    steps:
      - { as: maker, start: pay, variables: { total: 5, account: A, approvalOutcome: approved } }
      - expect: { active: [approve], tasks: [], variables: { approvalOutcome: pending } }
      - { as: maker, approve: CHECK, refused: MAKER_CANNOT_APPROVE }
      - { as: checker, approve: CHECK }
      - expect: { tasks: [release], variables: { approvalOutcome: approved } }

  - name: there must be a maker who may submit, and a sound document
    steps:
      - { start: pay, variables: { total: 5 }, refused: EXECUTION_FAILED, saying: needs a maker }
      - { as: checker, start: pay, variables: { total: 5 }, refused: NOT_PERMITTED }
      - { as: maker, start: pay, refused: INVALID_DOCUMENT }
      - { as: maker, start: whole, variables: { payment: 5 }, refused: EXECUTION_FAILED, saying: must hold the document }
      - expect: { instances: { pay: 0, whole: 0 } }

  - name: a service account names the person behind it
    steps:
      - { as: robot, start: pay, variables: { total: 5, author: checker } }
      - { as: checker, approve: CHECK, refused: MAKER_CANNOT_APPROVE }

  - name: an approval with no human decision passes at once
    steps:
      - { as: maker, start: pay, variables: { total: 1, account: A } }
      - expect: { tasks: [release] }

  - name: Json keeps its digits
    steps:
      - { as: maker, start: whole, variables: { payment: { $json: { total: 10000000000000000.01 } } } }
      - expect: { route: [CHECK, SIGN] }

  - name: a write is a revision, and its writer an editor
    steps:
      - { as: maker, start: pay, variables: { total: 5 } }
      - { as: other-checker, set: { total: 5, account: A } }
      - expect: { revision: 1, state: pending, open: { CHECK: [checker, other-checker] } }
      - { as: checker, set: { total: 6 } }
      - expect: { revision: 1, state: superseded }
      - expect: { revision: 2, open: { CHECK: [other-checker] } }
      - { as: maker, set: { total: many }, refused: INVALID_DOCUMENT }
      - expect: { variables: { total: 6 } }

  - name: decisions carry over a write that does not matter
    steps:
      - { as: maker, start: pay, variables: { total: 20000000000000000, account: A } }
      - { as: checker, approve: CHECK }
      - { as: maker, set: { note: urgent } }
      - expect: { revision: 2, decided: { CHECK: [checker] } }
      - { as: signer, approve: SIGN }
      - expect: { tasks: [release] }

  - name: a called instance has its caller's maker and editors
    steps:
      - { as: maker, start: prepare, variables: { total: 5 } }
      - { as: checker, set: { total: 6 } }
      - { as: other-checker, complete: draft, variables: { total: 6, account: A } }
      - expect: { open: { CHECK: [other-checker] } }
      - { as: maker, approve: CHECK, refused: MAKER_CANNOT_APPROVE }

  - name: a value that the model works out has all writers as editors, and each visit is approved anew
    steps:
      - { as: maker, start: twice }
      - { as: checker, complete: enter, variables: { payments: [{ total: 5 }, { total: 5 }] } }
      - { as: checker, approve: CHECK, refused: EDITOR_CANNOT_APPROVE }
      - { as: other-checker, approve: CHECK }
      - expect: { revision: 2, state: pending, open: { CHECK: [other-checker] } }
      - { as: other-checker, reject: CHECK, reason: paid already }
      - expect: { ended: true, variables: { outcome: rejected } }

  - name: a change request leads back to the task
    steps:
      - { as: maker, start: pay, variables: { total: 5, account: A } }
      - { as: checker, request-change: CHECK, reason: too much }
      - expect: { tasks: [amend], variables: { approvalOutcome: changes_requested } }
      - { as: maker, complete: amend, variables: { total: 4 } }
      - { as: checker, approve: CHECK, revision: 2 }
      - expect: { tasks: [release] }

  - name: a rejection that nothing catches stands, and raises an incident
    steps:
      - { as: maker, start: pay, variables: { total: 5, account: A } }
      - { as: checker, reject: CHECK, reason: never }
      - expect: { state: rejected }
      - expect: { active: [approve], incidents: { approve: { saying: APPROVAL_REJECTED } } }
      - { as: operator, reopen: CHECK, reason: a mistake, refused: GOVERNED }
      - { as: maker, set: { total: 4 } }
      - expect: { incidents: [] }
      - expect: { revision: 2, state: pending }

  - name: an expiry is no approval
    steps:
      - { as: maker, start: pay, variables: { total: 5, account: A } }
      - wait: P10D
      - expect: { state: expired }
      - expect: { incidents: { approve: { saying: APPROVAL_EXPIRED } } }

  - name: a fault behind the task does not undo the approval
    steps:
      - { as: maker, start: pay, variables: { total: 5 } }
      - { as: checker, approve: CHECK }
      - expect: { state: approved }
      - expect: { active: [approve], incidents: { approve: { saying: account } } }
      - set: { account: A }
      - retry: approve
      - expect: { tasks: [release], incidents: [] }

  - name: an approval that is cancelled before the process has gone on counts as cancelled
    steps:
      - { as: maker, start: pay, variables: { total: 5 } }
      - { as: checker, approve: CHECK }
      - set: { account: A }
      - { as: maker, cancel: {}, reason: not needed }
      - expect: { tasks: [], incidents: { approve: { saying: APPROVAL_CANCELLED } } }

  - name: an interrupted task cancels its request
    steps:
      - { as: maker, start: pay, variables: { total: 5 } }
      - message: stop
      - expect: { state: cancelled }
      - { as: checker, approve: CHECK, refused: TASK_NOT_OPEN }

  - name: a task that is interrupted during an attempt leaves no approval behind
    steps:
      - { as: maker, start: pay, variables: { total: 5 } }
      - { as: checker, approve: CHECK }
      - { as: operator, begin: { manual: true }, reason: urgent }
      - message: stop
      - expect: { state: executing, events: { execution.called_off: 1 } }
      - { as: operator, report: no-effect }
      - expect: { state: cancelled }

  - name: the document is the instance's for as long as that runs
    steps:
      - { as: maker, start: pay, variables: { total: 5, account: A } }
      - { as: maker, submit: { revision: 2 }, refused: GOVERNED }
      - { as: maker, start: pay, variables: { total: 5 }, refused: GOVERNED }
      - { as: checker, approve: CHECK }
      - { as: maker, submit: { revision: 2 }, refused: GOVERNED }
      - complete: release
      - { as: maker, start: pay, variables: { total: 5 } }
      - document: P-1
      - expect: { revision: 2, state: pending, decided: {} }
