deploy: [objects.bpmn]
zone: America/New_York
start: 2027-03-01T09:00:00

scenarios:
  - name: expressions and scripts see the zone, the instance and the task
    steps:
      - { start: objects, variables: { both: outer, kept: 1, gone: 2 } }
      - expect:
          variables: { kept: 1, seen: [[both, scratch], integer, null, 9], ids: [true, objects] }
          unset: [gone, mine]
          tasks:
            look:
              name: Mon Mar 01 09:00:00 EST 2027
              due: 2027-03-01T22:00:00Z
              candidateGroups: [a, b]
              variables: { both: "outer, not inner", mine: 1 }
