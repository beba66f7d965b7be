code: EVERY_VOTE
submitters: role('requester')
document: { type: resolution }
nodes:
  - { key: VOTE, candidateRule: group('committee'), fallback: group('deputies'), quorum: all }
