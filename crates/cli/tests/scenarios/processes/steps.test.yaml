org: { users: [{ id: first }, { id: second }, { id: other }] }
deploy: [claims.bpmn]
start: 2027-03-01T09:00:00Z

scenarios:
  - name: a claim is reviewed, and paid by a called process
    steps:
      - { message: Filed, variables: { reviewers: [first, second], amount: 12 } }
      - expect:
          active: [review, review]
          messages: [Withdrawn]
          tasks:
            review:
              - { assignee: first, name: Review, due: 2027-03-02T10:00:00+01:00, formKey: review }
              - { assignee: second, variables: { loopCounter: 1 } }
      - { as: other, complete: review, refused: NOT_PERMITTED }
      - { as: second, complete: review }
      - expect: { tasks: { review: { assignee: first } }, called: [] }
      - complete: review
      - expect: { active: [pay], called: [payout], signals: [Funds released], ended: false }
      - signal: Funds released
      - expect: { tasks: { sign: { assignee: null, candidateUsers: [first, second], candidateGroups: [treasury] } } }
      - { as: first, claim: sign }
      - { as: second, complete: sign, refused: TASK_CLAIMED }
      - { as: first, release: sign }
      - { as: second, complete: sign }
      - expect: { process: payout, active: [transfer], topics: { org.example.Transfer: { activity: transfer } } }
      - { as: other, complete: transfer, refused: NOT_PERMITTED }
      - complete: transfer
      - expect: { ended: settled, passed: [review, review, pay], variables: { cents: { $long: 1200 } } }
      - expect: { process: payout, ended: true }

  - name: business keys and variables tell instances and tasks apart
    steps:
      - { message: Filed, businessKey: 1, variables: { reviewers: [first, second], region: north } }
      - { message: Filed, businessKey: 2, variables: { reviewers: [first], region: south } }
      - { complete: review, businessKey: 1, where: { reviewer: second } }
      - expect: { businessKey: 1, tasks: { review: { assignee: first } } }
      - { message: Withdrawn, refused: AMBIGUOUS_MESSAGE }
      - { message: Withdrawn, correlationKeys: { region: north } }
      - expect: { businessKey: 1, ended: dropped, active: [], tasks: [] }
      - expect: { ended: false, variables: { region: south } }
      - { message: Withdrawn, all: true }
      - expect: { ended: dropped, notPassed: [review], instances: { claim: 2, payout: 0 } }

  - name: a job that fails raises an incident on the caller too, and can be retried
    steps:
      - { message: Filed, variables: { reviewers: [] } }
      - signal: Funds released
      - expect: { incidents: [pay] }
      - expect: { process: payout, incidents: { convert: { saying: amount } }, unset: [cents] }
      - { set: { amount: 0.5 }, process: payout }
      - retry: convert
      - expect: { process: payout, incidents: [], variables: { cents: 50 } }

  - name: a user task escalates and throws
    steps:
      - { start: payout, variables: { amount: 1 } }
      - signal: Funds released
      - { throw: sign, escalation: UNSURE }
      - expect: { passed: [doubt], active: [sign] }
      - { throw: sign, error: 403 }
      - expect: { ended: true, variables: { code: "403" } }

  - name: variables keep their types
    steps:
      - start: payout
      - set:
          day: { $date: 2027-03-05 }
          order: { $json: { lines: [{ price: 2.5 }], rush: true } }
          note: { $xml: <note/> }
          days: [{ $date: 2027-03-06T01:00:00+01:00 }]
          count: 3
          nothing: null
      - expect:
          variables:
            day: { $date: 2027-03-05T01:00:00+01:00 }
            order: { rush: true, lines: [{ price: 2.50 }] }
            note: { $xml: <note/> }
            days: [{ $date: 2027-03-06 }]
            count: { $integer: 3 }
            nothing: null
