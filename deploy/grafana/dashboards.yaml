apiVersion: 1
providers:
  - name: Twinsift
    type: file
    options: {path: /etc/grafana/dashboards}
