org: org.yaml
deploy: [two-votes.yaml, every-vote.yaml, two-sides.yaml]
start: 2027-03-01T09:00:00Z
defaults:
  definition: TWO_VOTES
  id: D-1
  document: { subject: roof }

scenarios:
  - name: a fallback's candidates finish the vote that they began
    steps:
      - org: { users: [{ id: member-1, groups: [] }, { id: member-2, groups: [] }, { id: member-3, groups: [] }] }
      - { as: clerk, submit: {} }
      - { as: deputy-1, approve: VOTE }
      - expect: { blocked: null, open: { VOTE: [deputy-2] } }
      - { as: deputy-2, approve: VOTE }
      - expect: { state: approved }

  - name: voters whom a fallback gave stay when a usual candidate turns up
    steps:
      - org: { users: [{ id: member-1, groups: [] }, { id: member-2, groups: [] }, { id: member-3, groups: [] }] }
      - { as: clerk, submit: { definition: EVERY_VOTE } }
      - org: { users: [{ id: member-1, groups: [committee] }] }
      - { as: deputy-1, approve: VOTE }
      - { as: deputy-2, approve: VOTE }
      - expect: { state: approved }

  - name: a fallback does not join a vote that began without it
    steps:
      - { as: clerk, submit: {} }
      - { as: member-1, approve: VOTE }
      - { as: member-2, abstain: VOTE }
      - { as: member-3, abstain: VOTE }
      - { as: deputy-1, approve: VOTE, refused: NOT_A_CANDIDATE }
      - expect: { blocked: QUORUM_UNREACHABLE }

  - name: a rejection does not end a vote that somebody who is away could carry
    steps:
      - org: { users: [{ id: member-3, absent: { from: 2027-03-01, until: 2027-03-01 } }] }
      - { as: clerk, submit: {} }
      - { as: member-1, approve: VOTE }
      - { as: member-2, reject: VOTE, reason: too dear }
      - expect: { state: pending, blocked: QUORUM_UNREACHABLE }
      - wait: P1D
      - { as: member-3, approve: VOTE }
      - expect: { state: approved }

  - name: a voter cannot bring in their manager for the missing vote
    steps:
      - { as: clerk, submit: {} }
      - { as: member-1, escalate: VOTE, refused: ILLEGAL_TRANSITION }
      - { as: head, approve: VOTE, refused: NOT_A_CANDIDATE }

  - name: a voter whom the quorum needs cannot be made a signer
    steps:
      - { as: clerk, submit: { definition: EVERY_VOTE } }
      - { as: member-1, add-signer: VOTE, to: member-2, refused: INVALID_REQUEST }
      - expect: { blocked: null }

  - name: an operator does not decide for the person to whom they reassigned
    steps:
      - { as: clerk, submit: { definition: TWO_SIDES, document: { sponsor: member-1 } } }
      - { as: operator-1, reassign: LEAD, to: head, reason: away }
      - { as: head, delegate: { to: operator-1, until: 2027-04-01 } }
      - { as: head, delegate: { to: operator-2, until: 2027-04-01 } }
      - { as: operator-1, approve: LEAD, for: head, refused: NOT_A_CANDIDATE }
      - expect: { open: { LEAD: [head, operator-2], SPONSOR: [member-1] } }

  - name: of a parallel step that was rejected, only the branch that rejected is reopened
    steps:
      - { as: clerk, submit: { definition: TWO_SIDES, document: { sponsor: member-1 } } }
      - { as: lead, approve: LEAD }
      - { as: member-1, reject: SPONSOR, reason: too dear }
      - { as: operator-1, reopen: LEAD, reason: misread, refused: ILLEGAL_TRANSITION }
      - { as: operator-1, reopen: SPONSOR, reason: misread }
      - { as: operator-2, confirm-correction: {} }
      - expect: { state: pending, decided: { LEAD: [lead] }, open: { SPONSOR: [member-1] } }

  - name: a task whose rule fails is not reassigned, since nobody could decide it
    steps:
      - { as: clerk, submit: { definition: TWO_SIDES } }
      - expect: { blocked: RULE_FAILED }
      - { as: operator-1, reassign: SPONSOR, to: head, reason: no sponsor, refused: STEP_BLOCKED }
