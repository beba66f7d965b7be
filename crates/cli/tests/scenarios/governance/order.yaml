code: ORDER
submitters: role('requester')
document: { type: order, unit: unit, amount: amount, currency: currency, priority: priority, approvalRelevant: [unit, amount, currency] }
expiresAfter: P30D
nodes:
  - key: LEAD
    candidateRule: manager(requester)
    sla:
      dueAfter: P2D
      escalate: [{ after: P3D, to: user('head') }, { after: P4D, to: user('chief') }]
      byPriority: { urgent: { dueAfter: PT2H } }
  - key: FINANCE
    candidateRule: role('finance')
    sla: { escalate: [{ after: PT8H, to: "[user('clerk'), role('controller')]" }] }
execution: { validFor: P10D }
