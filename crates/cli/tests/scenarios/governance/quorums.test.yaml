org: org.yaml
deploy: [unanimous.yaml, majority.yaml]
zone: Europe/Amsterdam
start: 2027-03-01T09:00:00
defaults:
  definition: UNANIMOUS
  id: D-1
  document: { unit: SALES, amount: 100, currency: EUR }

scenarios:
  - name: all means those who were candidates when the step opened
    steps:
      - { as: clerk, submit: {} }
      - { as: director-1, claim: BOARD, refused: ILLEGAL_TRANSITION }
      - org: { users: [{ id: chief, roles: [{ role: director }] }] }
      - { as: chief, approve: BOARD, refused: NOT_A_CANDIDATE }
      - { as: director-1, approve: BOARD }
      - { as: director-2, approve: BOARD }
      - org: { users: [{ id: director-3, active: false }] }
      - expect: { state: pending, blocked: QUORUM_UNREACHABLE }
      - { as: operator-1, reassign: BOARD, to: chief, reason: left, refused: INVALID_REQUEST }
      - { as: operator-1, reassign: BOARD, from: director-1, to: chief, reason: left, refused: INVALID_REQUEST }
      - { as: operator-1, reassign: BOARD, from: director-3, to: chief, reason: left }
      - { as: chief, approve: BOARD }
      - expect: { state: approved, cases: [] }

  - name: a share does not shrink when voters leave or are away
    steps:
      - org: { users: [{ id: director-2, absent: { from: 2027-03-01, until: 2027-03-02 } }] }
      - { as: clerk, submit: { definition: MAJORITY } }
      - org: { users: [{ id: director-3, active: false }] }
      - { as: director-1, approve: BOARD }
      - expect: { state: pending, blocked: QUORUM_UNREACHABLE }
      - wait: P2D
      - { as: director-2, approve: BOARD }
      - expect: { state: approved }

  - name: an added signer never counts toward the quorum
    steps:
      - { as: clerk, submit: { definition: MAJORITY } }
      - { as: director-1, add-signer: BOARD, to: controller }
      - { as: controller, approve: BOARD }
      - { as: director-1, approve: BOARD }
      - expect: { state: pending, open: { BOARD: [director-2, director-3] } }

  - name: an added signer's rejection rejects, whatever the vote
    steps:
      - { as: clerk, submit: { definition: MAJORITY } }
      - { as: director-1, add-signer: BOARD, to: controller }
      - { as: director-1, approve: BOARD }
      - { as: director-2, approve: BOARD }
      - { as: controller, reject: BOARD, reason: unfunded }
      - expect: { state: rejected }

  - name: a vote is taken back until the next is cast, and the others stand
    steps:
      - { as: clerk, submit: {} }
      - { as: director-1, approve: BOARD }
      - { as: director-2, abstain: BOARD }
      - expect: { blocked: QUORUM_UNREACHABLE }
      - { as: director-1, take-back: BOARD, refused: ILLEGAL_TRANSITION }
      - { as: director-3, take-back: BOARD, refused: NOT_PERMITTED }
      - { as: director-2, take-back: BOARD }
      - expect: { blocked: null, decided: { BOARD: [director-1] }, open: { BOARD: [director-2, director-3] } }

  - name: somebody who stands in for two voters says for whom, and votes once
    steps:
      - { as: director-1, delegate: { to: stand-in, until: 2027-04-01 } }
      - { as: director-2, delegate: { to: stand-in, until: 2027-04-01 } }
      - { as: clerk, submit: {} }
      - { as: stand-in, approve: BOARD, refused: INVALID_REQUEST }
      - { as: stand-in, approve: BOARD, for: director-2 }
      - { as: stand-in, approve: BOARD, for: director-1, refused: ALREADY_DECIDED }
      - expect: { open: { BOARD: [director-1, director-3] } }
