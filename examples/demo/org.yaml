calendars:
  amsterdam: { zone: Europe/Amsterdam, hours: { mon-fri: ["09:00-17:00"] }, holidays: [2026-12-25, 2027-01-01, 2027-03-29, 2027-04-27] }
  around-the-clock: { zone: UTC, hours: { mon-sun: ["00:00-24:00"] } }

rates:
  - { from: USD, to: EUR, rate: 0.90, since: 2020-01-01 }

units:
  - { id: HQ, kind: legalEntity, name: Head office, calendar: around-the-clock }
  - { id: CC-100, kind: costCenter, name: Facilities, parent: HQ, owner: budget-owner }
  - { id: CC-200, kind: costCenter, name: IT, parent: HQ, owner: it-lead }
  - { id: CC-300, kind: costCenter, name: Marketing, parent: HQ, calendar: amsterdam, owner: marketing-lead }

groups:
  - id: receiving
    name: Receiving
    permissions:
      - { may: [start], process: new-vendor }
      - { may: [start], process: goods-return }
      - { may: [start], process: contract-renewal }
  - { id: payables, name: Accounts payable }

caseTypes:
  - { id: INVOICE_MISMATCH, name: Invoice does not match its order, openers: [{ group: payables }], group: payables, dueAfter: P3D, escalate: [{ to: { user: finance-director } }] }
  - { id: DELIVERY_DAMAGE, name: Damaged delivery, openers: [{ group: receiving }], group: receiving, dueAfter: P5D }

users:
  - { id: buyer, name: Buyer, email: buyer@example.com, manager: supervisor, groups: [receiving], roles: [{ role: requester }] }
  - { id: it-buyer, name: IT buyer, email: it-buyer@example.com, manager: supervisor, roles: [{ role: requester }] }
  - { id: supervisor, name: Supervisor, email: supervisor@example.com, manager: finance-director }
  - { id: budget-owner, name: Budget owner, email: budget-owner@example.com, manager: finance-director }
  - { id: it-lead, name: IT lead, email: it-lead@example.com, manager: finance-director }
  - { id: marketing-lead, name: Marketing lead, active: false }
  - { id: finance, name: Finance approver, email: finance@example.com, manager: finance-director, groups: [payables], roles: [{ role: finance, scope: HQ, limit: 50000 EUR }] }
  - { id: finance-director, name: Finance director, email: finance-director@example.com, roles: [{ role: finance, scope: HQ, limit: 500000 EUR }] }
  - { id: operator, name: Operator, roles: [{ role: operator }] }
  - { id: second-operator, name: Second operator, roles: [{ role: operator }] }
  - { id: auditor, name: Auditor, roles: [{ role: auditor }] }
  - { id: erp, name: ERP, kind: service, roles: [{ role: order-executor }] }
  - { id: support-agent, name: Support automation, kind: service, roles: [{ role: refund-proposer }] }
  - { id: refund-worker, name: Refund worker, kind: service, roles: [{ role: refund-executor }] }
