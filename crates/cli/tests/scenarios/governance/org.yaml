calendars:
  office: { zone: Europe/Amsterdam, hours: { mon-fri: ["09:00-17:00"] } }
rates:
  - { from: USD, to: EUR, rate: 0.8, since: 2027-01-01 }
units:
  - { id: NL, calendar: office }
  - { id: SALES, parent: NL, owner: sales-owner }
  - { id: EVENTS, parent: NL, owner: sales-owner }
  - { id: PLANT, parent: NL, owner: plant-owner }
  - { id: ABROAD }
users:
  - { id: clerk, manager: lead, roles: [{ role: requester }] }
  - { id: lead, manager: head }
  - { id: head, manager: chief }
  - { id: chief }
  - { id: sales-owner }
  - { id: plant-owner }
  - { id: finance-1, manager: controller, roles: [{ role: finance, limit: 1000 EUR }] }
  - { id: finance-2, manager: head, roles: [{ role: finance, limit: 1000 EUR }] }
  - { id: controller, roles: [{ role: controller }] }
  - { id: it-buyer, roles: [{ role: buying, commodity: IT }] }
  - { id: any-buyer, roles: [{ role: buying, scope: NL }] }
  - { id: director-1, roles: [{ role: director }] }
  - { id: director-2, roles: [{ role: director }] }
  - { id: director-3, roles: [{ role: director }] }
  - { id: stand-in }
  - { id: operator-1, roles: [{ role: operator }] }
  - { id: operator-2, roles: [{ role: operator }] }
  - { id: operator-abroad, roles: [{ role: operator, scope: ABROAD }] }
  - { id: checker, kind: service, roles: [{ role: executor }] }
