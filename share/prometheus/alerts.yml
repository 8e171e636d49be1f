groups:
  - name: cordon
    rules:
      - alert: CordonDown
        expr: up{job="cordon"} == 0
        for: 2m
        annotations:
          summary: "The engine on {{ $labels.instance }} does not answer."
      - alert: CordonRefusing
        expr: sum by (instance, project, bundle) (rate(cordon_refusals_total[5m])) > 0.1
        for: 5m
        annotations:
          summary: "{{ $labels.bundle }} in {{ $labels.project }} is refused again and again."
      - alert: CordonGapOpened
        expr: cordon_gaps_open > cordon_gaps_open offset 15m
        annotations:
          summary: "A gap has opened in {{ $labels.project }}; see `cordon gaps`."
      - alert: CordonRefusalsUnrecorded
        expr: increase(cordon_refusals_unrecorded_total[10m]) > 0
        annotations:
          summary: "{{ $labels.instance }} cannot write its ledger; check its disk."
