zone: Europe/Amsterdam
start: 2027-03-26T12:00:00

scenarios:
  - name: a daily 02:30 timer fires once on the day that has no 02:30
    steps:
      - deploy: [nightly.bpmn]
      - at: 2027-03-27T23:59:59
      - expect: { instances: { cron: 1, iso: 1 } }
      - expect: { process: cron, started: 2027-03-27T02:30:00+01:00 }
      - expect: { process: iso, started: 2027-03-27T02:30:00+01:00 }
      - at: 2027-03-28T23:59:59
      - expect: { instances: { cron: 2, iso: 2 } }
      - expect: { process: cron, started: 2027-03-28T03:00:00+02:00 }
      - expect: { process: iso, started: 2027-03-28T03:30:00+02:00 }
      - at: 2027-03-29T23:59:59
      - expect: { instances: { cron: 3, iso: 3 } }
      - expect: { process: cron, started: 2027-03-29T02:30:00+02:00 }
      - expect: { process: iso, started: 2027-03-29T02:30:00+02:00 }

  - name: a daily 02:30 timer fires once on the day that has 02:30 twice
    steps:
      - at: 2027-10-29T12:00:00
      - deploy: [nightly.bpmn]
      - at: 2027-10-30T23:59:59
      - expect: { instances: { cron: 1, iso: 1 } }
      - expect: { process: cron, started: 2027-10-30T02:30:00+02:00 }
      - expect: { process: iso, started: 2027-10-30T02:30:00+02:00 }
      - at: 2027-10-31T23:59:59
      - expect: { instances: { cron: 2, iso: 2 } }
      - expect: { process: cron, started: 2027-10-31T02:30:00+02:00 }
      - expect: { process: iso, started: 2027-10-31T02:30:00+02:00 }
      - at: 2027-11-01T23:59:59
      - expect: { instances: { cron: 3, iso: 3 } }
      - expect: { process: cron, started: 2027-11-01T02:30:00+01:00 }
      - expect: { process: iso, started: 2027-11-01T02:30:00+01:00 }

  - name: a cycle that is anchored in the past keeps its grid
    steps:
      - deploy: [anchored.bpmn]
      - expect: { instances: { shifts: 0, monthly: 0 } }
      - at: 2027-03-26T20:00:00Z
      - expect: { instances: { shifts: 1 }, process: shifts, started: 2027-03-26T14:15:00Z }
      - at: 2027-03-29T07:00:00Z
      - expect: { instances: { shifts: 9 }, process: shifts, started: 2027-03-29T06:15:00Z }
      - at: 2027-05-01T00:00:00
      - expect: { instances: { monthly: 2 }, process: monthly, started: 2027-04-30T09:00:00+02:00 }
      - at: 2027-06-01T00:00:00
      - expect: { instances: { monthly: 3 }, process: monthly, started: 2027-05-31T09:00:00+02:00 }

  - name: a day is a day of the zone
    steps:
      - deploy: [claims.bpmn]
      - wait: P3D
      - start: payout
      - expect: { started: 2027-03-29T12:00:00+02:00 }
