code: INVOICE
submitters: role('requester')
document: { type: invoice, unit: unit, amount: amount, currency: currency }
delegation: approved
separation:
  - { code: VENDOR_MAINTAINER, exclude: user(document.maintainer) }
  - { code: APPROVED_THE_ORDER, approversOf: { type: order, id: document.order } }
nodes:
  - { key: PAY, candidateRule: role('finance') }
