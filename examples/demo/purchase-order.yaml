code: PO_APPROVAL
name: Purchase order
description: Buy goods or services from a vendor.
submitters: role('requester')

document:
  type: purchase_order
  unit: costCenter
  amount: total
  currency: currency
  summary: title
  priority: priority
  approvalRelevant: [total, currency, vendor, costCenter, lines, priority]
  schema:
    type: object
    required: [total, currency, vendor, costCenter]
    properties:
      title: { type: string, title: What it is for }
      vendor: { type: string, title: Vendor }
      costCenter: { enum: [CC-100, CC-200, CC-300], title: Cost centre }
      total: { type: number, exclusiveMinimum: 0, title: Total }
      currency: { enum: [EUR, USD], title: Currency }
      priority: { enum: [low, normal, high, urgent], title: Priority }
      neededBy: { type: string, format: date, title: Needed by }
      lines:
        type: array
        title: Lines
        items:
          type: object
          required: [item, quantity, price]
          properties:
            item: { type: string, title: Item }
            quantity: { type: integer, minimum: 1, title: Quantity }
            price: { type: number, title: Unit price }
      note: { type: string, title: Note }

nodes:
  - key: SUPERVISOR
    name: Supervisor's approval
    description: Is this needed?
    candidateRule: manager(requester)
    sla: { remindAfter: P1D, dueAfter: P2D }
  - key: BUDGET
    name: Budget owner's approval
    description: Does the cost centre have room for it?
    candidateRule: owner(document.costCenter)
    sla: { remindAfter: P1D, dueAfter: P2D }
  - key: FINANCE
    name: Finance approval
    description: Are the terms acceptable?
    guard: amountIn('EUR') > 10000
    candidateRule: role('finance')
    sla: { dueAfter: P3D }

execution:
  description: The order is sent to the vendor, and its amount is committed in the budget.
  executors: role('order-executor')
  validFor: P30D
