code: TWO_SIDES
submitters: role('requester')
document: { type: contract }
nodes:
  - key: BOTH
    type: parallel
    branches:
      - [{ key: LEAD, candidateRule: manager(requester) }]
      - [{ key: SPONSOR, candidateRule: user(document.sponsor) }]
