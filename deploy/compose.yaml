# One machine. Kafka and Redis ask for no password, so every port is published on loopback only.
name: newspop

x-newspop: &newspop
  build: {context: .., dockerfile: deploy/Dockerfile}
  environment:
    NEWSPOP_TOKEN: ${NEWSPOP_TOKEN:-}
    NEWSPOP_CONFIG: /etc/newspop/newspop.toml
    NEWSPOP_KAFKA: kafka:19092
    NEWSPOP_REDIS: redis://redis:6379
  volumes: ["./newspop.toml:/etc/newspop/newspop.toml:ro"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped

services:
  worker:
    <<: *newspop
    command: [worker, --probe, "8001"]
    deploy: {replicas: 2}
    stop_grace_period: 30s
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8001/ready')"]
      interval: 10s
      start_period: 60s
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}

  serve:
    <<: *newspop
    command: [serve, --listen, "0.0.0.0:8000"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/live')"]
      interval: 10s
      start_period: 60s

  kafka:
    image: apache/kafka:4.1.2
    environment:
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_NODE_ID: "1"
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # A producer that came first would otherwise make our topics, with one partition each.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    volumes: ["kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/19092"]
      interval: 5s
      start_period: 120s
    restart: unless-stopped

  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, "yes", --maxmemory, "${REDIS_MEMORY:-2gb}", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    ports: ["127.0.0.1:6379:6379"]
    healthcheck:
      # While it loads its data, Redis answers with an error.
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 120s
    restart: unless-stopped

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./prometheus/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      # Anyone on this machine may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/newspop.json
    volumes:
      - ./grafana/datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ./grafana/dashboard.json:/etc/grafana/newspop.json:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  kafka:
  redis:
  prometheus:
