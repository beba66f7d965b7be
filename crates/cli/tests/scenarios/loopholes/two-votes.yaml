code: TWO_VOTES
submitters: role('requester')
document: { type: motion }
nodes:
  - key: VOTE
    candidateRule: group('committee')
    fallback: group('deputies')
    quorum: { count: 2, reject: when-unreachable }
