global:
  scrape_interval: 30s
  scrape_timeout: 25s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  # One target is enough: any web process gives the figures of the whole installation.
  - job_name: twinsift
    metrics_path: /metrics/
    authorization:
      credentials_file: /run/secrets/metrics_token
    static_configs:
      - targets: ["web:8000"]
