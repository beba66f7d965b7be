org: org.yaml
deploy: [expense.yaml, travel.yaml, donation.yaml]
start: 2027-03-01T09:00:00Z
defaults:
  definition: EXPENSE
  id: D-1
  document: { amount: 100, currency: EUR, unit: N-1 }

scenarios:
  - name: an editor of any revision cannot approve
    steps:
      - { as: clerk, submit: { editors: [lead] } }
      - { as: lead, approve: LEAD, refused: EDITOR_CANNOT_APPROVE }
      - { as: clerk, submit: { revision: 2, document: { amount: 200 } } }
      - { as: lead, approve: LEAD, refused: EDITOR_CANNOT_APPROVE }

  - name: whoever created the document cannot approve it, though a program submitted it
    steps:
      - { as: robot, submit: { createdBy: nobody }, refused: INVALID_REQUEST }
      - { as: robot, submit: { createdBy: owner } }
      - { as: lead, approve: LEAD }
      - { as: owner, approve: OWNER, refused: MAKER_CANNOT_APPROVE }

  - name: one person signs only one step
    steps:
      - { as: clerk, submit: { document: { unit: N-2 } } }
      - { as: lead, approve: LEAD }
      - { as: lead, approve: OWNER, refused: ALREADY_DECIDED }
      - expect: { state: pending, open: { OWNER: [] }, blocked: NO_ELIGIBLE_APPROVER }

  - name: a blocked step moves on when the directory names somebody
    steps:
      - { as: clerk, submit: { document: { unit: N-3 } } }
      - { as: lead, approve: LEAD }
      - expect: { blocked: NO_ELIGIBLE_APPROVER, events: { request.blocked: 1, request.unblocked: 0 } }
      - org: { units: [{ id: N-3, owner: deputy }] }
      - expect: { blocked: null, open: { OWNER: [deputy] }, events: { request.unblocked: 1, task.candidates_changed: 1 } }
      - { as: deputy, approve: OWNER }
      - expect: { state: approved }

  - name: the fallback decides only while no candidate can
    steps:
      - { as: clerk, submit: { definition: TRAVEL } }
      - { as: deputy, approve: LEAD, refused: NOT_A_CANDIDATE }
      - org: { users: [{ id: lead, active: false }] }
      - expect: { open: { LEAD: [deputy] }, blocked: null }
      - { as: lead, approve: LEAD, refused: USER_INACTIVE }
      - { as: deputy, approve: LEAD }
      - expect: { decided: { LEAD: [deputy] } }

  - name: a rejection that leads back voids the decisions from that step on
    steps:
      - { as: clerk, submit: { definition: TRAVEL } }
      - { as: lead, approve: LEAD }
      - { as: owner, approve: OWNER }
      - { as: euro-signer, reject: SIGN, reason: check the dates }
      - expect: { state: pending, open: { OWNER: [owner] }, decided: { LEAD: [lead] }, events: { decision.voided: 2 } }
      - { as: owner, approve: OWNER }
      - { as: euro-signer, approve: SIGN }
      - expect: { state: approved, events: { decision.recorded: 5 } }

  - name: one signature does not pass for a quorum
    steps:
      - { as: clerk, submit: { definition: DONATION } }
      - { as: board-1, approve: BOARD }
      - expect: { state: pending, decided: { BOARD: [board-1] } }

  - name: a new version is for new requests only
    steps:
      - { as: clerk, submit: {} }
      - deploy: [expense-v2.yaml]
      - { as: lead, approve: LEAD }
      - { as: owner, approve: OWNER }
      - expect: { state: approved, route: [LEAD, OWNER] }
      - { as: clerk, submit: { id: D-2 } }
      - expect: { route: [DEPUTY], open: { DEPUTY: [deputy] } }
