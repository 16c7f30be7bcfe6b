# A team installation on one host. docs/deployment.md says how to start it.
name: twinsift

x-twinsift: &twinsift
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://twinsift:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres:5432/twinsift
    REDIS_URL: redis://redis:6379/0
    TWINSIFT_URL: &url ${TWINSIFT_URL:-https://localhost}
    TWINSIFT_PROXY: ${TWINSIFT_PROXY:-*} # only this host and these containers reach `web`
    TWINSIFT_HOSTS: web,${TWINSIFT_HOSTS:-}
    TWINSIFT_INBOX: /inbox
    TWINSIFT_METRICS_TOKEN: ${TWINSIFT_METRICS_TOKEN:?set it in deploy/.env}
    TWINSIFT_LOG_FORMAT: ${TWINSIFT_LOG_FORMAT:-json}
    TWINSIFT_LOG_LEVEL: ${TWINSIFT_LOG_LEVEL:-info}
    # These come from deploy/.env, if it has them.
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    KAFKA_BROKERS:
    KAFKA_CONFIG:
    QDRANT_API_KEY:
    QDRANT_REPLICAS:
    QDRANT_SHARDS:
    QDRANT_URL:
    TWINSIFT_ALLOW_PRIVATE_PHOTOS:
    TWINSIFT_ALLOW_PRIVATE_WEBHOOKS:
    TWINSIFT_CALLS_PER_MINUTE:
    TWINSIFT_CHUNKED_FROM:
    TWINSIFT_CHUNK_PROCESSES:
    TWINSIFT_CHUNK_SIZE:
    TWINSIFT_DAILY_AT:
    TWINSIFT_GEOCODER_DELAY:
    TWINSIFT_GEOCODER_URL:
    TWINSIFT_INBOX_QUIET_SECONDS:
    TWINSIFT_MAIL_FROM:
    TWINSIFT_MAP_CREDIT:
    TWINSIFT_MAP_TILES:
    TWINSIFT_OIDC_CLIENT_ID:
    TWINSIFT_OIDC_CLIENT_SECRET:
    TWINSIFT_OIDC_ISSUER:
    TWINSIFT_OIDC_NAME_CLAIM:
    TWINSIFT_SHARED_STORAGE:
    TWINSIFT_SMTP_URL:
  volumes:
    - data:/data
    - ./inbox:/inbox:ro
    - ./config:/config:ro
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  proxy:
    image: caddy:2.11.2
    restart: unless-stopped
    environment:
      TWINSIFT_URL: *url
      TWINSIFT_UPSTREAM: web:8000
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "./config:/certificates:ro", "caddy:/data"]
    ports: ["${TWINSIFT_ADDRESS:-127.0.0.1}:80:80", "${TWINSIFT_ADDRESS:-127.0.0.1}:443:443"]

  web:
    <<: *twinsift
    command: [serve, --host, 0.0.0.0, --port, "8000", --web-only]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/ready/')"]
      interval: 10s
      start_period: 2m

  long-worker:
    <<: *twinsift
    command: [worker, --queue, long]

  short-worker:
    <<: *twinsift
    command: [worker, --queue, short]

  scheduler:
    <<: *twinsift
    command: [scheduler]

  matcher:
    <<: *twinsift
    command: [matcher]

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: twinsift
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, twinsift]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --save, ""] # the jobs are in the database
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  qdrant:
    profiles: [qdrant]
    image: qdrant/qdrant:v1.19.2
    restart: unless-stopped
    environment:
      - QDRANT__TELEMETRY_DISABLED=true
      # Left unset with no key, since Qdrant takes an empty one for a key too.
      - QDRANT__SERVICE__API_KEY${QDRANT_API_KEY:+=${QDRANT_API_KEY}}
    volumes: ["qdrant:/qdrant/storage"]

  stream:
    <<: *twinsift
    profiles: [stream]
    command: [stream, "${TWINSIFT_STREAM:-}"]

  replay-worker:
    <<: *twinsift
    profiles: [stream]
    command: [worker, --queue, replay]

  kafka:
    profiles: [kafka]
    image: apache/kafka:4.0.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_NUM_PARTITIONS: "4"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v2.42.0
    restart: unless-stopped
    secrets: [metrics_token]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/twinsift.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/twinsift.yaml:ro
      - ./grafana/twinsift.json:/etc/grafana/dashboards/twinsift.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

  airflow:
    profiles: [airflow]
    image: apache/airflow:3.3.2
    restart: unless-stopped
    command: [standalone]
    environment:
      AIRFLOW__CORE__DAGS_FOLDER: /dags
      AIRFLOW__CORE__LOAD_EXAMPLES: "false"
      # It calls from inside, as the proxy does, and the header spares it the redirect.
      AIRFLOW_CONN_TWINSIFT: http://:${TWINSIFT_API_TOKEN:-}@${TWINSIFT_API_HOST:-web:8000}?X-Forwarded-Proto=https
      TWINSIFT_POKE_SECONDS:
      TWINSIFT_DATASETS: ${TWINSIFT_DATASETS:-}
    volumes: ["./airflow:/dags:ro", "airflow:/opt/airflow"]
    ports: ["127.0.0.1:8080:8080"]

secrets:
  metrics_token: {environment: TWINSIFT_METRICS_TOKEN}

volumes: {data: {}, caddy: {}, postgres: {}, qdrant: {}, kafka: {}, prometheus: {}, grafana: {}, airflow: {}}
