code: PO
name: Purchase order
submitters: role('requester')

document:
  type: purchase_order
  unit: costCenter
  amount: total
  currency: currency
  summary: title
  approvalRelevant: [total, currency, costCenter, vendor, vendorMaintainer, lines]
  schema:
    type: object
    required: [title, total, currency, costCenter, vendor, vendorMaintainer, lines]
    properties:
      title: { type: string }
      total: { type: number, exclusiveMinimum: 0 }
      currency: { type: string }
      costCenter: { type: string }
      vendor: { type: string }
      vendorMaintainer: { type: string }
      lines:
        type: array
        minItems: 1
        items:
          type: object
          required: [article, quantity, price]
          properties:
            article: { type: string }
            quantity: { type: integer, minimum: 1 }
            price: { type: number }

separation:
  - { code: VENDOR_MAINTAINER, exclude: user(document.vendorMaintainer) }

nodes:
  - key: SUPERVISOR
    name: Supervisor's approval
    candidateRule: manager(requester)
    dueInHours: 48
  - key: FINANCE
    name: Finance approval
    guard: amountIn('EUR') > 250
    candidateRule: role('finance')
