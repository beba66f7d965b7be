code: DEPLOY_MEMO
submitters: role('requester')
document: { type: memo }
nodes:
  - { key: REVIEW, candidateRule: "role('reviewer')" }
